; Functions that the search recognizes by their values, however the code spells them and over whatever inner value.
; An operand may be narrower or wider than the code's, and so may the result, which is zero-extended unless the idiom
; is `:signed`. A width that neither settles is twice the operands'. Synthesis also builds on each `:seed`.

; Counts
(idiom ctpop (ctpop x))
(idiom parity (and (ctpop x) 1) :seed)
(idiom ctlz (ctlz x))
(idiom cttz (cttz x))
(idiom leading-ones (ctlz (not x)))
(idiom trailing-ones (cttz (not x)))
(idiom cttz-of-zero-is-last (cttz (or x int-min)))
(idiom cttz-of-zero-is-zero (urem (cttz x) width))
(idiom log2 (usub.sat (sub width 1) (ctlz x)) :seed)
(idiom log2-of-zero-is-minus-one (sub (sub width 1) (ctlz x)) :signed)
(idiom bit-width (sub width (ctlz x)) :seed)
(idiom ceiling-log2 (sub width (ctlz (sub x 1))) :seed)
(idiom ceiling-log2-of-zero-is-zero (sub width (ctlz (usub.sat x 1))))
(idiom sign-bits (ctlz (xor x (ashr x (sub width 1)))) :seed)
(idiom hamming-distance (ctpop (xor x y)) :seed)
(idiom rank (ctpop (and x (not (shl -1 n)))))

; Powers of two. A funnel shift stands in where a plain one would be oversized: it rotates in the count's top bit.
(idiom is-power-of-two (pow2 x))
(idiom previous-power-of-two (and (lshr int-min (ctlz x)) x) :seed)
(idiom next-power-of-two (let z (ctlz (sub x 1)) (fshr 1 (lshr z (log2 width)) z)) :seed)
(idiom next-power-of-two-from-one (let z (ctlz (usub.sat x 1)) (fshr 1 (lshr z (log2 width)) z)))
(idiom power-of-two-that-holds (select (ule x 1) 1 (shl 2 (xor (ctlz (sub x 1)) (sub width 1)))))
(idiom power-of-two-above (let z (ctlz x) (fshr 1 (lshr z (log2 width)) z)))
(idiom lowest-one (and x (neg x)) :seed)
(idiom smear (select (eq x 0) 0 (lshr -1 (ctlz x))) :seed)
(idiom without-trailing-zeros (lshr x (urem (cttz x) width)))
(idiom without-leading-zeros (shl x (urem (ctlz x) width)))

; Masks of the bits from x up to y, with and without y itself
(idiom mask-through (and (shl -1 x) (lshr -1 (xor y (sub width 1)))))
(idiom mask-until (and (shl -1 x) (not (shl -1 y))))

; Permutations
(idiom bswap (bswap x))
(idiom bitreverse (bitreverse x))
(idiom reverse-low-bits (lshr (lshr (bitreverse x) 1) (xor n (sub width 1))))
(idiom rotl (rotl x n))
(idiom rotr (rotr x n))
(idiom fshl (fshl x y n))
(idiom fshr (fshr x y n))

; The machine's bit instructions, where it has them
(idiom pdep (pdep x y))
(idiom pext (pext x y))
(idiom clmul (clmul x y))

; Bytes within a word
(idiom has-zero-byte (ne (and (or (sub (sub (splat 1) 1) x) x) (splat 0x80)) (splat 0x80)))
(idiom has-byte (let v (xor x (mul y (splat 1))) (ne (and (and (sub v (splat 1)) (not v)) (splat 0x80)) 0)))

; Order and saturation
(idiom abs (abs x))
(idiom signum (scmp x 0) :signed)
(idiom umin (umin x y))
(idiom umax (umax x y))
(idiom smin (smin x y) :signed)
(idiom smax (smax x y) :signed)
(idiom ucmp (ucmp x y) :signed)
(idiom scmp (scmp x y) :signed)
(idiom uadd.sat (uadd.sat x y))
(idiom usub.sat (usub.sat x y))
(idiom sadd.sat (sadd.sat x y) :signed)
(idiom ssub.sat (ssub.sat x y) :signed)
(idiom unsigned-distance (sub (umax x y) (umin x y)))
(idiom signed-distance (sub (smax x y) (smin x y)))

; Sums and products that need one more bit, or twice as many
(idiom floor-average (add (and x y) (lshr (xor x y) 1)))
(idiom ceiling-average (sub (or x y) (lshr (xor x y) 1)))
(idiom signed-floor-average (add (and x y) (ashr (xor x y) 1)) :signed)
(idiom signed-ceiling-average (sub (or x y) (ashr (xor x y) 1)) :signed)
(idiom ceiling-quotient (udiv (add x (add y -1)) y))
(idiom product (mul x y))
(idiom high-product (trunc (lshr (mul (zext x) (zext y)) (width x))) :seed)
(idiom signed-high-product (trunc (lshr (mul (sext x) (sext y)) (width x))) :signed :seed)
