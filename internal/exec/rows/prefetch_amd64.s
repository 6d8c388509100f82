#include "textflag.h"

// func Prefetch(addrs []Addr, offset int)
TEXT ·Prefetch(SB), NOSPLIT, $0-32
	MOVQ addrs_base+0(FP), SI
	MOVQ addrs_len+8(FP), CX
	MOVQ offset+24(FP), DX
	LEAQ (SI)(CX*8), DI
	JMP  test

loop:
	MOVQ       (SI), AX
	PREFETCHT1 (AX)(DX*1)
	ADDQ       $8, SI

test:
	CMPQ SI, DI
	JB   loop
	RET

// func prefetchRows(addrs []Addr, bytes int)
TEXT ·prefetchRows(SB), NOSPLIT, $0-32
	MOVQ addrs_base+0(FP), SI
	MOVQ addrs_len+8(FP), CX
	MOVQ bytes+24(FP), DX
	LEAQ (SI)(CX*8), DI
	JMP  test

row:
	MOVQ (SI), AX
	ADDQ $8, SI
	LEAQ -1(AX)(DX*1), BX

line:
	PREFETCHT1 (AX)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JB         line
	PREFETCHT1 (BX)

test:
	CMPQ SI, DI
	JB   row
	RET
