//go:build !purego

#include "textflag.h"

// NEXT points row at the row after previous, or at previous itself if the tile has only n rows or fewer.
// A short tile thus computes and stores its last row several times, and needs no code of its own.
#define NEXT(previous, row, n) \
	ADD  R1<<2, previous, row; \
	CMP  $n, R0;               \
	CSEL LE, previous, row, row

// STEP adds the next element of a row, times the panel's row in V24 to V27, to that row's sums.
#define STEP(row, spare, a, b, c, d) \
	VLD1R.P 4(row), [spare.S4];     \
	VFMLA   V24.S4, spare.S4, a.S4; \
	VFMLA   V25.S4, spare.S4, b.S4; \
	VFMLA   V26.S4, spare.S4, c.S4; \
	VFMLA   V27.S4, spare.S4, d.S4

// func addTile(sums, left, panel []float32, sumsStride, leftStride, rows int)
TEXT ·addTile(SB), NOSPLIT, $0-96
	MOVD rows+88(FP), R0

	MOVD sums_base+0(FP), R4
	MOVD sumsStride+72(FP), R1
	NEXT(R4, R5, 1)
	NEXT(R5, R6, 2)
	NEXT(R6, R7, 3)
	NEXT(R7, R8, 4)
	NEXT(R8, R9, 5)
	VLD1 (R4), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1 (R5), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1 (R6), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1 (R7), [V12.S4, V13.S4, V14.S4, V15.S4]
	VLD1 (R8), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1 (R9), [V20.S4, V21.S4, V22.S4, V23.S4]

	MOVD left_base+24(FP), R10
	MOVD leftStride+80(FP), R1
	NEXT(R10, R11, 1)
	NEXT(R11, R12, 2)
	NEXT(R12, R13, 3)
	NEXT(R13, R14, 4)
	NEXT(R14, R15, 5)
	MOVD panel_base+48(FP), R2
	MOVD panel_len+56(FP), R3

loop:
	VLD1.P 64(R2), [V24.S4, V25.S4, V26.S4, V27.S4]
	STEP(R10, V28, V0, V1, V2, V3)
	STEP(R11, V29, V4, V5, V6, V7)
	STEP(R12, V30, V8, V9, V10, V11)
	STEP(R13, V31, V12, V13, V14, V15)
	STEP(R14, V28, V16, V17, V18, V19)
	STEP(R15, V29, V20, V21, V22, V23)
	SUBS $16, R3
	BGT  loop

	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R4)
	VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R5)
	VST1 [V8.S4, V9.S4, V10.S4, V11.S4], (R6)
	VST1 [V12.S4, V13.S4, V14.S4, V15.S4], (R7)
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R8)
	VST1 [V20.S4, V21.S4, V22.S4, V23.S4], (R9)
	RET
