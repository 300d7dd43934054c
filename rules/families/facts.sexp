; Shapes whose operands have known bits or ranges. A capital is a constant. `docs/rules.md` says how they become rules.

(for FACT ((nonneg x) (negative x) (nonzero x) (odd x) (ule x 1) (disjoint x y) (subset x y) (ult x y))
  (for OUTER (add sub and or xor umin umax smin smax eq ult slt)
    (snippet OUTER-if-FACT (assume FACT) (OUTER x y))
    (for INNER ((neg x) (not x) (add x y) (sub y x) (xor x y) (or x y) (add x -1))
      (snippet OUTER-of-INNER-if-FACT (assume FACT) (OUTER INNER y)))))
