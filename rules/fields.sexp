; Operators on all the fields of a word at once (SWAR). Each has several forms, of which the cheaper ones let carries or
; shifted bits cross into the next field. The search takes the cheapest that is right on its samples.
;
; `a` and `b` are words of fields, and `k` is the second operand as one number, if it is the same in all of them. `tops`,
; `lows` and `rest` have each field's top bit, its lowest bit, and all but its top bit. `last` is a field's size less one.

(for OP (and or xor) (idiom OP (OP a b)))
(idiom mul (mul a k))
(idiom mul (mul (and a (mul lows (lshr (sub (shl 2 last) 1) (sub width (ctlz (sub k 1)))))) k))
(idiom shl (shl a k))
(idiom shl (and (shl a k) (not (sub (shl lows k) lows))))
(idiom lshr (lshr a k))
(idiom lshr (lshr (and a (not (sub (shl lows k) lows))) k))
(idiom lshr (and (lshr a k) (sub (shl (lshr tops k) 1) lows)))
(idiom ashr (or (and (lshr a k) (sub (shl (lshr tops k) 1) lows)) (shl (sub (and a tops) (lshr (and a tops) k)) 1)))

; The top bits are kept out of a sum or a difference, and then put right.
(for LEFT (a (and a rest))
  (for RIGHT (b (and b rest))
    (idiom add (add LEFT RIGHT))))
(idiom add (xor (add (and a rest) (and b rest)) (and (xor a b) tops)))
(idiom add (xor (add (and a rest) b) (and a tops)))
(idiom sub (sub a b))
(idiom sub (sub (or a tops) b))
(idiom sub (xor (sub (or a tops) b) (and (not a) tops)))
(idiom sub (xor (sub (or a tops) (and b rest)) (and (not (xor a b)) tops)))

; Counts of ones, in fields of two, four and eight bits.
(for PAIRS ((sub a (and (lshr a 1) (splat 0x55))))
  (for NIBBLES ((add (and PAIRS (splat 0x33)) (and (lshr PAIRS 2) (splat 0x33))))
    (idiom ctpop PAIRS)
    (idiom ctpop NIBBLES)
    (idiom ctpop (and (add NIBBLES (lshr NIBBLES 4)) (splat 0x0f)))))

; The average has its top bit set where the sum carries out. A flag in a top bit fills its field by one subtraction.
(for HALF ((and (lshr (xor a b) 1) rest))
  (idiom floor-average (add (and a b) HALF))
  (idiom ceiling-average (sub (or a b) HALF))
  (idiom floor-average (xor (add (and a b) HALF) (and (xor a b) tops)))
  (idiom ceiling-average (xor (sub (or a b) HALF) (and (xor a b) tops)))
  (for CARRIES ((and (add (and a b) HALF) tops))
    (idiom uadd.sat (or (sub (add a b) (shl CARRIES 1)) (sub (shl CARRIES 1) (lshr CARRIES last))))))
(for BELOW ((and (add (and (not a) b) (and (lshr (not (xor a b)) 1) rest)) tops)
            (and (not (sub (or a tops) b)) tops))
  (for FILLED ((sub (shl BELOW 1) (lshr BELOW last)))
    (idiom umax (xor a (and (xor a b) FILLED)))
    (idiom umin (xor b (and (xor a b) FILLED)))
    (idiom usub.sat (and (add (sub a b) (shl BELOW 1)) (not FILLED)))
    (idiom distance (sub (xor a (and (xor a b) FILLED)) (xor b (and (xor a b) FILLED))))))
(for LESS ((and (xor (add (and (not a) b) (and (lshr (not (xor a b)) 1) rest)) (xor a b)) tops))
  (idiom smax (xor a (and (xor a b) (sub (shl LESS 1) (lshr LESS last)))))
  (idiom smin (xor b (and (xor a b) (sub (shl LESS 1) (lshr LESS last))))))
(for SUM ((xor (add (and a rest) (and b rest)) (and (xor a b) tops)))
  (for OVER ((and (and (xor SUM a) (not (xor a b))) tops))
    (idiom sadd.sat (xor SUM (and (xor SUM (add (lshr (and a tops) last) rest)) (sub (shl OVER 1) (lshr OVER last)))))))
(for SIGNS ((and (lshr a last) lows))
  (idiom abs (add (xor a (sub (shl (and a tops) 1) SIGNS)) SIGNS))
  (idiom abs (add (xor a (sub (shl SIGNS (add last 1)) SIGNS)) SIGNS)))

; A test leaves its outcome, or the opposite, in some one bit of each field.
(for DIFFERENT ((xor a b))
  (idiom test DIFFERENT)
  (idiom test (add DIFFERENT rest))
  (idiom test (or (add (and DIFFERENT rest) rest) DIFFERENT))
  (idiom test (or DIFFERENT (lshr DIFFERENT 1)))
  (idiom test (or (or DIFFERENT (lshr DIFFERENT 1)) (lshr (or DIFFERENT (lshr DIFFERENT 1)) 2))))
(idiom test a)
(idiom test (add a b))
(idiom test (add a (sub tops b)))
(idiom test (add a (sub rest b)))
(idiom test (or (add (and a rest) (sub tops b)) a))
(idiom test (or (add (and a rest) (sub rest b)) a))
(idiom test (add (and a b) (and (lshr (xor a b) 1) rest)))
(for BELOW ((add (and (not a) b) (and (lshr (not (xor a b)) 1) rest)))
  (idiom test BELOW)
  (idiom test (xor BELOW (xor a b))))

; These are right up to the lowest field that passes, since only such a field carries or borrows. That is enough to tell
; whether any does, and which is the first.
(idiom first (and (sub (xor a b) lows) (not (xor a b))))
(idiom first (and (sub a b) (not a)))
