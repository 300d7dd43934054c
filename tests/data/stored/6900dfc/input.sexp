(add (xor x y) (shl (and x y) 1))

(snippet example
  (inputs (x i32 (known-zero 3)) (n i32 (range 0 31)) (y i32 maybe-poison))
  (table squares i32 0 1 4 9)
  (let sum (add nsw x y))
  (assume (ne x 0))
  (xor (shl sum n) sum (and x 3) (load squares (zext (and y 3)))))

(snippet rotate (inputs (x i16)) (or (shl x 3) (lshr x 13)))
