; Folds that rest on what is known of an input's bits.

; An aligned base and a small offset share no bit, so the second sum can absorb the first.
(snippet or-then-add
  (inputs (base i32 (known-zero 15)))
  (add (or base 3) 1))

(snippet needless-mask
  (inputs (x i32 (range 0 200)))
  (and x 0xff))

(snippet needless-extension
  (inputs (x i32 (sign-bits 25)))
  (sext i32 (trunc i8 x)))

; Without the assumption there is nothing to gain.
(snippet remainder-by-power
  (inputs (x i16) (n i16))
  (assume (pow2 n))
  (urem x n))
(snippet remainder (inputs (x i16) (n i16)) (urem x n))

; Any width will do.
(snippet odd-width
  (inputs (x i13) (y i13))
  (sub (or x y) (xor x y)))
