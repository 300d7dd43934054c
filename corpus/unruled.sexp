; Wins that only the search finds. `discovered.json` holds the rules that `discover` makes of them.

(snippet round-up-to-eight
  (inputs (n i32))
  (shl (add (lshr n 3) (zext (ne (and n 7) 0))) 3))

(snippet round-up-to-a-page
  (inputs (n i64))
  (shl (add (lshr n 12) (zext (ne (and n 0xfff) 0))) 12))

(snippet fewer-leading-zeros
  (inputs (a i32) (b i32))
  (umin (ctlz a) (ctlz b)))

(snippet clamped-sum
  (inputs (a i16) (b i16))
  (trunc i16 (umin (add (zext i32 a) (zext b)) 0xffff)))
