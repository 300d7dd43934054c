; 1 operation: the constraints relate results, and say of none what it is.
(set-logic BV)
(synth-fun f ((x (_ BitVec 16)) (y (_ BitVec 16))) (_ BitVec 16))
(declare-var a (_ BitVec 16))
(declare-var b (_ BitVec 16))
(constraint (and (bvuge (f a b) a) (= (f a b) (f b a))))
(constraint (= (f a a) a))
(check-synth)
