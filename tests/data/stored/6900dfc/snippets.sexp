(add x y)

(snippet example
  (inputs (x i32 (known-zero 0x3)) (n i32 (range 0 31)) (y i32 maybe-poison))
  (let t1 (freeze y))
  (let t2 (add nsw x t1))
  (let t3 (and t1 3))
  (assume (ne x 0))
  (xor (xor t2 (shl t2 n)) (mul t3 t3)))

(snippet rotate
  (inputs (x i16))
  (fshl x x 3))
