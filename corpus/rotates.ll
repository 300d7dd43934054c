; A branch guards a rotate against a shift by the full width.
define i32 @guarded_rotl(i32 %x, i32 %n) {
entry:
  %test = icmp eq i32 %n, 0
  br i1 %test, label %done, label %shift
shift:
  %rest = sub i32 32, %n
  %up = shl i32 %x, %n
  %down = lshr i32 %x, %rest
  %both = or i32 %down, %up
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %both, %shift ]
  ret i32 %r
}

; The same to the right, with the test inverted.
define i64 @guarded_rotr(i64 %x, i64 %n) {
entry:
  %test = icmp ne i64 %n, 0
  br i1 %test, label %shift, label %done
shift:
  %rest = sub i64 64, %n
  %up = shl i64 %x, %rest
  %down = lshr i64 %x, %n
  %both = or i64 %down, %up
  br label %done
done:
  %r = phi i64 [ %x, %entry ], [ %both, %shift ]
  ret i64 %r
}

; A width that is no power of two.
define i24 @guarded_rotl_odd(i24 %x, i24 %n) {
entry:
  %test = icmp eq i24 %n, 0
  br i1 %test, label %done, label %shift
shift:
  %rest = sub i24 24, %n
  %up = shl i24 %x, %n
  %down = lshr i24 %x, %rest
  %both = or i24 %down, %up
  br label %done
done:
  %r = phi i24 [ %x, %entry ], [ %both, %shift ]
  ret i24 %r
}

; The guard hides poison in %lo, so the funnel shift must freeze it.
define i32 @guarded_fshl(i32 %hi, i32 %lo, i32 %n) {
entry:
  %test = icmp eq i32 %n, 0
  br i1 %test, label %done, label %shift
shift:
  %rest = sub i32 32, %n
  %up = shl i32 %hi, %n
  %down = lshr i32 %lo, %rest
  %both = or i32 %down, %up
  br label %done
done:
  %r = phi i32 [ %hi, %entry ], [ %both, %shift ]
  ret i32 %r
}

; Here it is %hi that must be frozen.
define i16 @guarded_fshr(i16 %hi, i16 %lo, i16 %n) {
entry:
  %test = icmp eq i16 %n, 0
  br i1 %test, label %done, label %shift
shift:
  %rest = sub i16 16, %n
  %up = shl i16 %hi, %rest
  %down = lshr i16 %lo, %n
  %both = or i16 %down, %up
  br label %done
done:
  %r = phi i16 [ %lo, %entry ], [ %both, %shift ]
  ret i16 %r
}
