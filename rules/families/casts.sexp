; Shapes with two widths. A capital is a constant. `docs/rules.md` says how they become rules.

(for EXTEND (zext sext)
  (for OP (add sub mul and or xor shl lshr ashr umin umax smin smax)
    (snippet trunc-OP-of-EXTEND (trunc i8 (OP (EXTEND i16 (i8 x)) C)))
    (snippet trunc-OP-of-two-EXTEND (trunc i8 (OP (EXTEND i16 (i8 x)) (EXTEND i16 (i8 y)))))
    (snippet EXTEND-OP-of-trunc (EXTEND i16 (OP (trunc i8 (i16 x)) C)))
    (snippet EXTEND-trunc-of-OP (EXTEND i16 (trunc i8 (OP (i16 x) C))))
    (for INNER (add and or xor shl lshr ashr)
      (snippet OP-EXTEND-of-INNER (OP (EXTEND i16 (INNER (i8 x) C)) D))))

  ; A test as a number.
  (for TEST ((eq x 0) (ne x 0) (slt x 0) (slt -1 x) (eq (and x C) 0) (ne (and x C) 0))
    (snippet EXTEND-of-TEST (EXTEND i8 TEST))
    (for OP (add sub and or xor mul)
      (snippet OP-with-EXTEND-of-TEST (OP x (EXTEND i8 TEST))))))

(for TEST (eq ult slt)
  (for OP (add and or xor shl lshr ashr)
    (snippet TEST-trunc-of-OP (TEST (trunc i8 (OP (i16 x) C)) D))))
