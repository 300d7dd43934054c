define i1 @f(i32 addrspace(1)* %p) {
  %null = icmp eq i32 addrspace(1)* %p, null
  ret i1 %null
}
