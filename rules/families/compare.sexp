; Shapes of comparisons. A capital is a constant. `docs/rules.md` says how they become rules.

(for TEST (eq ult slt)
  ; A function of one value against a constant, against the value, and against the same function of another.
  (for OP (add (add nuw) (add nsw) and or xor mul (mul nuw) (mul nsw) shl (shl nuw) (shl nsw) lshr ashr)
    (snippet TEST-OP-to-constant (TEST (OP x C) D))
    (snippet TEST-OP-to-operand (TEST (OP x C) x))
    (snippet TEST-operand-to-OP (TEST x (OP x C)))
    (snippet TEST-OP-to-OP (TEST (OP x C) (OP y C))))
  (for OP (sub (sub nuw) (sub nsw) shl lshr ashr)
    (snippet TEST-constant-OP-to-constant (TEST (OP C x) D))
    (snippet TEST-constant-OP-to-operand (TEST (OP C x) x)))
  (for TERM ((not x) (neg x) (abs x))
    (snippet TEST-TERM-to-operand (TEST TERM x))
    (snippet TEST-operand-to-TERM (TEST x TERM)))

  ; Functions of the same two values.
  (for LEFT (x (not x) (add x y) (sub x y) (and x y) (or x y) (xor x y))
    (for RIGHT (0 -1 y (sub y x) (and x y) (or x y) (xor x y))
      (snippet TEST-LEFT-to-RIGHT (TEST LEFT RIGHT))
      (snippet TEST-RIGHT-to-LEFT (TEST RIGHT LEFT))))

  ; Two operations against a constant.
  (for OUTER (and or)
    (for INNER (add and or xor shl lshr ashr)
      (snippet TEST-OUTER-of-INNER (TEST (OUTER (INNER x C) D) E)))))
