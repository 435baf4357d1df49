; Float64 square roots from the chip's estimate of 1 / sqrt, by Goldschmidt's iteration and a last Newton correction.
; An estimate of 16 bits is enough. Zeros, infinity and denormals are handled, and a negative number gives NaN.
;
; Arguments: root, input (f64 arrays), n (u32). Launch at least n threads along x.

.const groupSize = cb0[1].z
.const arrays = cb0[2].yz
.const n = cb0[2].w

.reg index = r0.x
.reg address = r1.xy
.reg input = r2.xy
.reg a = r3.xy                      ; the input, scaled
.reg root = r4.xy
.reg half = r5.xy                   ; tends to 1 / (2 root)
.reg residual = r6.xy
.reg scale = r7.xy
.reg isTiny = r8.x

.macro fma64 result, x, y, z
  FMA_64 result, x, y, z {spare=r127}
.endm

; scale = 2^power if the input is tiny, and otherwise 1
.macro scale_by power
  MOV scale.x, 0 | CNDE_INT scale.y, isTiny, 1023 << 20, (1023 + power) << 20
.endm

  ALU_PUSH_BEFORE
  MULADD_UINT24 index, r1.x, groupSize, r0.x
  PRED_SETGT_UINT _.x, n, index {update_exec}
  JUMP end {pop=1}
  MULADD_UINT24 address, index, 8, arrays
  FETCH input, address.y

  ; The residual of a tiny number would underflow.
  SETGT_64 isTiny, 1e-200, input
  scale_by 512
  MUL_64 a, input, scale

  RECIPSQRT_64 half, a
  MUL_64 root, a, half
  MUL_64 half, half, 0.5
.rep 2
  fma64 residual, -root, half, 0.5
  fma64 root, root, residual, root
  fma64 half, half, residual, half
.endr
  fma64 residual, -root, root, a
  fma64 root, residual, half, root
  scale_by -256
  MUL_64 root, root, scale

  ; Zero and +infinity are their own roots, but the iteration makes NaN of them.
  SETE_64 r8.x, input, 0.0 | SETE_64 r8.z, input, (0x0, 0x7ff00000)
  OR_INT _.z, r8.x, r8.z | LSHR_INT address.x, address.x, 2
  CNDE_INT root, pv.z, root, input
  STORE_DWORD root, address.x
  POP
end:
  CF_END
