; Counts and permutations, spelt out.

(snippet popcount-by-remainder
  (inputs (x i32))
  (let t (sub (sub x (and (lshr x 1) 0xdb6db6db)) (and (lshr x 2) 0x49249249)))
  (urem (and (add t (lshr t 3)) 0xc71c71c7) 63))

(snippet parity-by-table
  (inputs (x i8))
  (table odd i8 0 1 1 0 1 0 0 1 1 0 0 1 0 1 1 0)
  (load odd (zext (and (xor x (lshr x 4)) 15))))

(snippet byte-swap
  (inputs (x i32))
  (let halves (rotl x 16))
  (or (shl (and halves 0x00ff00ff) 8) (and (lshr halves 8) 0x00ff00ff)))

; The select hides the poison of `y` when `n` is 0, and a funnel shift does not.
(snippet guarded-funnel
  (inputs (x i64) (y i64 maybe-poison) (n i64))
  (select (eq n 0) x (or (shl x n) (lshr y (sub 64 n)))))
