; K = L L^T for a positive definite f32 matrix of order n <= 90, with L in the LDS. Thread i owns row i.
; For each column j: s_i = K_ij - sum_{k<j} L_ik L_jk, and L_ij = s_i / sqrt(s_j). A failed pivot gives NaN.
;
; Arguments: L, K, both by rows. Only the lower triangle of K affects the result.
; Launch one group of n threads.

.const n = cb0[1].z
.const lBase = cb0[2].y
.const kBase = cb0[2].z

.reg i = r0.x
.reg j = r0.y
.reg rowStart = r0.z                ; byte offset of row i
.reg entry = r0.w                   ; byte offset of (i, j)
.reg address = r1.x
.reg cursor = r2.yz                 ; at (i, k) and (j, k); the second ends on the pivot
.reg s = r3.x
.reg factor = r4.x

; Threads for which the comparison holds leave the loop that ends at `loopEnd`.
; PUSH stands in for ALU_PUSH_BEFORE, which the chip can get wrong inside nested loops.
.macro break_if comparison, a, b, loopEnd
  PUSH
  comparison _.x, a, b {update_exec}
  JUMP stay {pop=1}
  LOOP_BREAK loopEnd
  POP
stay:
.endm

  MOV j, 0 | MUL_UINT24 _.z, i, n
  LSHL_INT rowStart, pv.z, 2

  LOOP_START_DX10 end
columns:
  MUL_UINT24 _.z, j, n | MULADD_UINT24 entry, j, 4, rowStart
  ADD_INT address, kBase, entry | MOV cursor.x, rowStart | LSHL_INT cursor.y, pv.z, 2
  FETCH s, address

  LOOP_START_DX10 reduced
products:
  break_if PRED_SETE_INT, cursor.x, entry, nextProduct
  LDS_READ_RET cursor.x | ADD_INT cursor.x, cursor.x, 4
  LDS_READ_RET cursor.y | ADD_INT cursor.y, cursor.y, 4
  MOV factor, oqa_pop
  FMA s, oqa_pop, -factor, s
nextProduct:
  LOOP_END products

reduced:
  LDS_WRITE entry, s
  GROUP_BARRIER
  LDS_READ_RET cursor.y
  MOV factor, oqa_pop
  GROUP_BARRIER                     ; every row has the pivot before its owner replaces it
  RECIPSQRT_IEEE factor, factor
  MUL_IEEE _.x, s, pv.x | SUB_INT _.y, i, j | ADD_INT _.z, lBase, entry
  CNDGE_INT s, pv.y, pv.x, 0.0 | ADD_INT j, j, 1 | LSHR_INT _.z, pv.z, 2
  MOV address, pv.z
  LDS_WRITE entry, s
  GROUP_BARRIER
  STORE_DWORD s, address
  break_if PRED_SETGE_UINT, j, n, nextColumn
nextColumn:
  LOOP_END columns
end:
  CF_END
