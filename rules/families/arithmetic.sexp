; Shapes of sums, products and bitwise operators. A capital is a constant. `docs/rules.md` says how they become rules.

(for OUTER (add sub mul and or xor)
  ; An operation on two functions of one value.
  (for LEFT (x (not x) (neg x) (add x C) (and x C) (or x C) (xor x C) (shl x C) (lshr x C) (sub C x))
    (for RIGHT ((not x) (neg x) (add x D) (and x D) (or x D) (xor x D) (mul x D))
      (snippet OUTER-of-LEFT-and-RIGHT (OUTER LEFT RIGHT))))

  ; On two functions of the same two values.
  (for LEFT (x (add x y) (sub x y) (and x y) (or x y) (xor x y) (not (and x y)) (not (or x y)) (not (xor x y)))
    (for RIGHT ((not x) (neg x) (sub y x) (and x y) (or x y) (xor x y) (and x (not y)) (or x (not y)))
      (snippet OUTER-of-LEFT-and-RIGHT (OUTER LEFT RIGHT)))))

; Constants in a row.
(for OUTER (add and or xor mul lshr ashr)
  (for MIDDLE (add and or xor)
    (for INNER (x (not x) (neg x) (add x C) (and x C) (or x C) (xor x C) (shl x C) (lshr x C) (ashr x C) (mul x C))
      (snippet OUTER-of-MIDDLE-of-INNER (OUTER (MIDDLE INNER D) E)))))
(for MIDDLE (add and or xor mul shl lshr ashr)
  (for INNER (x (not x) (neg x) (add x C) (and x C) (or x C) (xor x C) (sub C x))
    (snippet constant-less-MIDDLE-of-INNER (sub E (MIDDLE INNER D)))
    (snippet less-MIDDLE-of-INNER (sub y (MIDDLE INNER D)))))
