; C = A^T B through the LDS. A is k by m, B is k by n and C is m by n: f32, by rows, of any size below 2^22.
; A work group makes a 16 by 16 tile of C. In each turn it copies 16 rows of A and of B to the LDS, a word to a thread.
;
; Arguments: C, A, B, m, n, k (u32).
; Launch ceil(n / 16) by ceil(m / 16) groups of 16 by 16 threads.

.const tile = 16
.const rowBytes = 4 * tile
.const tileOfB = tile * rowBytes    ; LDS address; the tile of A is at 0

.const cBase = cb0[2].y
.const bases = cb0[2].wz            ; B, A
.const widths = cb0[3].yx           ; n, m
.const k = cb0[3].z

; Pairs hold the value for B in x, and that for A in y.
.reg local = r0.xy
.reg row = r0.z                     ; of A and B, for this thread to copy
.reg rowsLeft = r0.w
.reg corner = r1.xy                 ; the tile's first column
.reg column = r2.xy                 ; for this thread to copy
.reg mine = r2.zw                   ; LDS addresses that it copies to
.reg value = r3.xy
.reg inside = r3.z
.reg address = r4.xy
.reg lastColumn = r4.zw
.reg cursor = r5.zw                 ; LDS addresses that it multiplies from
.reg factor = r6.x
.reg sum = r7.y
.reg place = r8.xy                  ; column and row in C

  MUL_UINT24 corner, r1.xy, tile | MOV row, local.y | MOV rowsLeft, k
  ADD_INT column, corner, local.x | SUB_INT lastColumn, widths, 1
  ; Threads past an edge copy the last column again. It reaches only entries of C that are not stored.
  MIN_UINT column, column, lastColumn | MULADD_UINT24 mine, local.y, tile, local.x
  MOV sum, 0.0 | MULADD_UINT24 mine, mine, 4, (tileOfB, 0)

  LOOP_START_DX10 multiplied
tiles:
  SUB_INT _.x, k, 1 | SETGT_UINT inside, k, row
  MIN_UINT _.x, row, pv.x
  MULADD_UINT24 address, pv.x, widths, column
  LSHL_INT _.xy, pv.xy, 2
  ADD_INT address, pv.xy, bases
  FETCH value.x, address.x
  FETCH value.y, address.y
  CNDE_INT value, inside, 0.0, value | MULADD_UINT24 cursor, local, 4, (tileOfB, 0)
  LDS_WRITE mine.x, value.x | ADD_INT row, row, tile | SUB_INT rowsLeft, rowsLeft, tile
  LDS_WRITE mine.y, value.y
  GROUP_BARRIER

.rep tile
  LDS_READ_RET cursor.x | ADD_INT cursor.x, cursor.x, rowBytes
  LDS_READ_RET cursor.y | ADD_INT cursor.y, cursor.y, rowBytes
  MOV factor, oqa_pop
  MULADD_IEEE sum, oqa_pop, factor, sum
.endr
  GROUP_BARRIER

  ALU_PUSH_BEFORE
  PRED_SETGE_INT _.x, 0, rowsLeft {update_exec}
  JUMP next {pop=1}
  LOOP_BREAK next
  POP
next:
  LOOP_END tiles

multiplied:
  ALU_PUSH_BEFORE
  ADD_INT place, corner, local
  SETGT_UINT _.xy, widths, place
  AND_INT _.x, pv.x, pv.y
  PRED_SETNE_INT _.x, pv.x, 0 {update_exec}
  JUMP end {pop=1}
  MULADD_UINT24 address.x, place.y, widths.x, place.x | LSHR_INT _.y, cBase, 2
  ADD_INT address.x, pv.x, pv.y
  MOV value.x, sum
  STORE_DWORD value.x, address.x
  POP
end:
  CF_END
