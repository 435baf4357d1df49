; Accelerations by direct summation with Plummer softening and G = 1: a_i = sum_j m_j d / (d^2 + eps^2)^1.5.
; A thread takes one body, and four sources in each turn of the loop, one to a slot.
;
; Arguments: acc, n (u32), eps^2 (f32), x, y, z, mass.
; x, y, z and mass are f32 arrays, padded with zeros to a multiple of 4. acc gets n rows of (ax, ay, az).
; Launch at least n threads along x.

.const groupSize = cb0[1].z
.const accBase = cb0[2].y
.const n = cb0[2].z
.const softeningSquared = cb0[2].w
.const arrays = cb0[3]

.reg body = r0.x
.reg remaining = r0.w
.reg address = r1                   ; in each of the four arrays
.reg self = r2
.reg dx = r3
.reg dy = r4
.reg dz = r5
.reg mass = r6
.reg inverse = r7                   ; 1 / distance
.reg strength = r8                  ; m / distance^3
.reg ax = r9
.reg ay = r10
.reg az = r11
.reg acc = r12

  ALU_PUSH_BEFORE
  MULADD_UINT24 body, r1.x, groupSize, r0.x
  PRED_SETGT_UINT _.x, n, body {update_exec}
  JUMP end {pop=1}

  MULADD_UINT24 address, body, 4, arrays
  FETCH self.x, address.x
  FETCH self.y, address.y
  FETCH self.z, address.z
  MOV address, arrays
  MOV ax, 0.0
  MOV ay, 0.0
  MOV az, 0.0
  MOV remaining, n

  LOOP_START_DX10 summed
sources:
  FETCH dx, address.x
  FETCH dy, address.y
  FETCH dz, address.z
  FETCH mass, address.w
  ALU_PUSH_BEFORE
  ADD_INT address, address, 16
  ADD dx, dx, -self.x
  ADD dy, dy, -self.y
  ADD dz, dz, -self.z
  MULADD_IEEE inverse, dx, dx, softeningSquared
  MULADD_IEEE inverse, dy, dy, pv
  MULADD_IEEE inverse, dz, dz, pv
  RECIPSQRT_IEEE inverse.x, inverse.x | SUB_INT remaining, remaining, 4
  RECIPSQRT_IEEE inverse.y, inverse.y
  RECIPSQRT_IEEE inverse.z, inverse.z
  RECIPSQRT_IEEE inverse.w, inverse.w
  ; In MUL and MULADD zero times infinity is zero, which removes the self term and the padding even with no softening.
  MUL strength, mass, inverse
  MUL strength, pv, inverse
  MUL strength, pv, inverse
  MULADD ax, dx, strength, ax
  MULADD ay, dy, strength, ay
  MULADD az, dz, strength, az
  PRED_SETGE_INT _.x, 0, remaining {update_exec}
  JUMP next {pop=1}
  LOOP_BREAK next
  POP
next:
  LOOP_END sources

summed:
  DOT4_IEEE acc.x, ax, 1.0
  DOT4_IEEE acc.y, ay, 1.0
  DOT4_IEEE acc.z, az, 1.0
  LSHR_INT address.x, accBase, 2
  MULADD_UINT24 address.x, body, 3, pv.x
  STORE_DWORD acc.xyz, address.x
  POP
end:
  CF_END
