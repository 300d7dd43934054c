; Folds that rest on what is known of an input's bits.

; An aligned base and a small offset share no bit, so the second sum can absorb the first.
(snippet or-then-add
  (inputs (base i32 (known-zero 0xf)))
  (or disjoint base 4))

(snippet needless-mask
  (inputs (x i32 (range 0 200)))
  x)

(snippet needless-extension
  (inputs (x i32 (range 0xffffff80 127)))
  x)

; Without the assumption there is nothing to gain.
(snippet remainder-by-power
  (inputs (x i16) (n i16))
  (assume (eq (ctpop n) 1))
  (and x (add n -1)))
(snippet remainder (inputs (x i16) (n i16)) (urem x n))

; Any width will do.
(snippet odd-width
  (inputs (x i13) (y i13))
  (and x y))
