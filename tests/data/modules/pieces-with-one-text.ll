; Two pieces have the same text as functions, though one of them has its first instruction as context.
define <2 x i32> @f(<2 x i32> %0, <2 x i32> range(i32 0, 100) %1, <2 x i32> %2, ptr noundef %3) {
  %5 = sub nuw <2 x i32> %2, splat (i32 -1)
  %6 = and <2 x i32> %5, splat (i32 1)
  %7 = lshr exact <2 x i32> %6, splat (i32 19)
  %8 = add nsw <2 x i32> %5, %5
  %9 = add <2 x i32> %8, %5
  ret <2 x i32> %9
}
