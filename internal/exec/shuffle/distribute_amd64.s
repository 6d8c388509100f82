#include "textflag.h"

// func distribute(staged []byte, size int, partitions []uint32, cursors []cursor) int
TEXT ·distribute(SB), NOSPLIT, $0-88
	MOVQ staged_base+0(FP), SI
	MOVQ size+24(FP), R8
	MOVQ partitions_base+32(FP), R9
	MOVQ partitions_len+40(FP), R10
	MOVQ cursors_base+56(FP), R11
	XORQ CX, CX
	JMP  test

row:
	MOVL       (R9)(CX*4), AX
	ADDQ       AX, AX
	MOVQ       (R11)(AX*8), DI
	LEAQ       32(DI), DX
	CMPQ       DX, 8(R11)(AX*8)
	JA         done
	MOVOU      (SI), X0
	MOVOU      X0, (DI)
	CMPQ       R8, $16
	JLE        moved
	MOVOU      16(SI), X1
	MOVOU      X1, 16(DI)

moved:
	PREFETCHT1 64(DI)
	ADDQ       R8, DI
	MOVQ       DI, (R11)(AX*8)
	ADDQ       R8, SI
	INCQ       CX

test:
	CMPQ CX, R10
	JB   row

done:
	MOVQ CX, ret+80(FP)
	RET
