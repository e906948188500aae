; Small valid modules for the fuzzer to damage. A blank line ends each.
target datalayout = "E-m:e-p:32:32-Fn32-i64:64-n32"
%s = type { i8, [3 x i16], <{ i8, ptr }>, double }
@a = global %s { i8 1, [3 x i16] [i16 1, i16 -2, i16 3], <{ i8, ptr }> <{ i8 0, ptr @b }>, double 1.5e+00 }, align 8
@b = internal constant [4 x i8] c"ab\0A\00", section "x"
@c = weak global [2 x ptr] [ptr getelementptr (i8, ptr @b, i32 2), ptr null]
@d = alias i8, getelementptr inbounds (%s, ptr @a, i32 0, i32 1)
@e = global i32 sub (i32 ptrtoint (ptr @d to i32), i32 4)
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 101, ptr @f, ptr null }]
declare void @f()

define i64 @loop(ptr align 16 %p, i32 signext %n) #0 {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %done, label %body, !prof !0
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i64 [ undef, %entry ], [ %new, %body ]
  %at = getelementptr inbounds { i8, i16 }, ptr %p, i32 %i, i32 1
  %x = load volatile i16, ptr %at, align 1
  %wide = sext i16 %x to i64
  %new = mul nsw i64 %sum, %wide
  store i64 %new, ptr %p, align 4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %done
done:
  %r = phi i64 [ -1, %entry ], [ %new, %body ]
  ret i64 %r
}
attributes #0 = { optsize "key"="value" }
!0 = !{!"branch_weights", i32 1, i32 2000}

define zeroext i8 @choice(i64 %x, ptr %to) {
  switch i64 %x, label %other [
    i64 1, label %one
    i64 2, label %end
    i64 3, label %one
    i64 5, label %end
    i64 -7, label %one
  ]
one:
  %t = select i1 true, ptr %to, ptr blockaddress(@choice, %other)
  indirectbr ptr %t, [label %other]
other:
  call void @llvm.trap()
  unreachable
end:
  ret i8 200
}

define i128 @integers(i128 %a, i33 %b, i32 %c) {
  %d = zext i33 %b to i128
  %e = ashr i128 %a, %d
  %f = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %c, i32 7)
  %g = extractvalue { i32, i1 } %f, 0
  %h = insertvalue { i32, i1 } %f, i1 false, 1
  %i = sdiv i32 %g, 10
  %j = call i33 @llvm.fshl.i33(i33 %b, i33 1, i33 %b)
  %k = call i128 @llvm.cttz.i128(i128 %e, i1 true)
  %l = call i128 @llvm.usub.sat.i128(i128 %k, i128 %a)
  %m = call i128 @llvm.bswap.i128(i128 %l)
  %n = urem i128 %m, 3
  %o = freeze i128 %n
  ret i128 %o
}

define fastcc double @floats(float %a, double %b, i64 %c) {
  %d = fdiv fast float %a, 0x3FB99999A0000000
  %e = fpext float %d to double
  %f = fcmp ule double %e, %b
  %g = uitofp i64 %c to double
  %h = call double @llvm.fmuladd.f64(double %g, double %b, double 2.0)
  %i = call i16 @llvm.fptosi.sat.i16.f64(double %h)
  %j = call i1 @llvm.is.fpclass.f32(float %a, i32 516)
  %k = call { double, i32 } @llvm.frexp.f64.i32(double %b)
  %l = call double @llvm.maxnum.f64(double %h, double %b)
  %m = fneg double %l
  %n = select i1 %f, double %m, double %e
  ret double %n
}

define <4 x i32> @vectors(<4 x i32> %a, <3 x float> %b, i32 %c) {
  %d = icmp ugt <4 x i32> %a, splat (i32 5)
  %e = bitcast <4 x i1> %d to i4
  %f = shufflevector <3 x float> %b, <3 x float> poison, <4 x i32> <i32 0, i32 poison, i32 2, i32 1>
  %g = fptosi <4 x float> %f to <4 x i32>
  %h = extractelement <4 x i32> %g, i4 %e
  %i = insertelement <4 x i32> %a, i32 %h, i32 %c
  %j = select <4 x i1> %d, <4 x i32> %i, <4 x i32> zeroinitializer
  %k = call i32 @llvm.vector.reduce.smax.v4i32(<4 x i32> %j)
  %l = call <4 x i32> @__spu_rotqbyi__words(<4 x i32> %j, i32 4)
  call void @__spu_wrch(i32 28, i32 %k)
  ret <4 x i32> %l
}
declare <4 x i32> @__spu_rotqbyi__words(<4 x i32>, i32)
declare void @__spu_wrch(i32, i32)

define void @frames(ptr sret([5 x i32]) %out, ptr byval({ i8, i64 }) align 8 %in, i32 %n, ...) {
  %list = alloca [3 x i32], align 64
  %top = call ptr @llvm.stacksave.p0()
  %room = alloca i16, i32 %n
  call void @llvm.va_start.p0(ptr %list)
  %arg = call ptr @__moc_va_arg(ptr %list, i32 8)
  call void @llvm.memcpy.p0.p0.i32(ptr align 2 %room, ptr %arg, i32 6, i1 false)
  call void @llvm.memset.p0.i32(ptr %in, i8 1, i32 %n, i1 false)
  %old = atomicrmw umax ptr %room, i16 3 seq_cst, align 2
  %pair = cmpxchg ptr %room, i16 %old, i16 0 acquire monotonic
  %same = call i16 asm sideeffect "", "=r,0,~{memory}"(i16 %old)
  fence release
  tail call void (ptr, ptr, i32, ...) @frames(ptr sret([5 x i32]) %out, ptr byval({ i8, i64 }) %in, i32 1, { i16, i1 } %pair)
  call void @llvm.stackrestore.p0(ptr %top)
  ret void
}
declare ptr @__moc_va_arg(ptr, i32)
