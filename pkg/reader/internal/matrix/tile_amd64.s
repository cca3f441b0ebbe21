//go:build !purego

#include "textflag.h"

// NEXT points row at the row after previous, or at previous itself if the tile has only n rows or fewer.
// A short tile thus computes and stores its last row several times, and needs no code of its own.
#define NEXT(previous, row, n) \
	LEAQ    (previous)(BX*4), row; \
	CMPQ    DX, $n;                \
	CMOVQLE previous, row

// ROWS points R8 to R13 at the six rows of a matrix.
#define ROWS(base, stride) \
	MOVQ base, R8;     \
	MOVQ stride, BX;   \
	NEXT(R8, R9, 1);   \
	NEXT(R9, R10, 2);  \
	NEXT(R10, R11, 3); \
	NEXT(R11, R12, 4); \
	NEXT(R12, R13, 5)

#define LOAD(row, low, high) \
	VMOVUPS (row), low; \
	VMOVUPS 32(row), high

#define STORE(row, low, high) \
	VMOVUPS low, (row); \
	VMOVUPS high, 32(row)

// STEP adds element AX of a row, times the panel's row in Y12 and Y13, to that row's sums.
#define STEP(row, spare, low, high) \
	VBROADCASTSS (row)(AX*4), spare; \
	VFMADD231PS  Y12, spare, low;    \
	VFMADD231PS  Y13, spare, high

// func addTileAVX2(sums, left, panel []float32, sumsStride, leftStride, rows int)
TEXT ·addTileAVX2(SB), NOSPLIT, $0-96
	MOVQ rows+88(FP), DX
	ROWS(sums_base+0(FP), sumsStride+72(FP))
	LOAD(R8, Y0, Y1)
	LOAD(R9, Y2, Y3)
	LOAD(R10, Y4, Y5)
	LOAD(R11, Y6, Y7)
	LOAD(R12, Y8, Y9)
	LOAD(R13, Y10, Y11)

	ROWS(left_base+24(FP), leftStride+80(FP))
	MOVQ panel_base+48(FP), SI
	MOVQ panel_len+56(FP), CX
	SHRQ $4, CX
	XORQ AX, AX
	PCALIGN $32

loop:
	LOAD(SI, Y12, Y13)
	STEP(R8, Y14, Y0, Y1)
	STEP(R9, Y15, Y2, Y3)
	STEP(R10, Y14, Y4, Y5)
	STEP(R11, Y15, Y6, Y7)
	STEP(R12, Y14, Y8, Y9)
	STEP(R13, Y15, Y10, Y11)
	ADDQ $64, SI
	INCQ AX
	CMPQ AX, CX
	JLT  loop

	ROWS(sums_base+0(FP), sumsStride+72(FP))
	STORE(R8, Y0, Y1)
	STORE(R9, Y2, Y3)
	STORE(R10, Y4, Y5)
	STORE(R11, Y6, Y7)
	STORE(R12, Y8, Y9)
	STORE(R13, Y10, Y11)
	VZEROUPPER
	RET
