; 2 operations, with constants that the task does not spell.
(set-logic BV)
(synth-fun f ((x (_ BitVec 16))) (_ BitVec 16) ((S (_ BitVec 16))) ((S (_ BitVec 16) (x (Constant (_ BitVec 16)) (bvand S S) (bvshl S S) (bvxor S S)))))
(declare-var x (_ BitVec 16))
(constraint (= (f x) (bvurem (bvmul x #x0010) #x0400)))
(check-synth)
