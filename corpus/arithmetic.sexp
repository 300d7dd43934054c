; Mixed boolean-arithmetic, order and overflow. A bare term has 32 bits.

(add (xor x y) (shl (and x y) 1))

(sub (sub (mul 2 (or x y)) (and (not x) y)) (and x (not y)))

(snippet minimum
  (inputs (a i64) (b i64))
  (xor b (and (xor a b) (sext (slt a b)))))

(snippet saturating-sum
  (inputs (a i8) (b i8))
  (let sum (add (zext i32 a) (zext b)))
  (trunc i8 (or sum (neg (lshr sum 8)))))

(snippet is-letter
  (inputs (c i8))
  (or (and (uge c 65) (ule c 90)) (and (uge c 97) (ule c 122))))
