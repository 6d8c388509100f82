#include "textflag.h"

// AHEAD is how many rows ahead of the search their slots are prefetched.
#define AHEAD 24

// MATCH sets each lane of x whose slot is empty or has the tag.
#define MATCH(x, y) \
	MOVO    x, y;  \
	PAND    X7, x; \
	PCMPEQL X5, x; \
	PCMPEQL X6, y; \
	POR     y, x

// func probeTags(found, homes, tags, slots []uint32, tagMask uint32)
//
// CX is the row, BX its slot, and R13 its tag. R12 masks the build row of a slot.
// Each lane of X5 is the tag, of X6 zero, and of X7 the tag mask.
TEXT ·probeTags(SB), NOSPLIT, $0-100
	MOVQ   found_base+0(FP), DI
	MOVQ   found_len+8(FP), R8
	MOVQ   homes_base+24(FP), SI
	MOVQ   tags_base+48(FP), R9
	MOVQ   slots_base+72(FP), R10
	MOVQ   slots_len+80(FP), R11
	MOVL   tagMask+96(FP), R12
	MOVQ   R12, X7
	PSHUFD $0, X7, X7
	NOTL   R12
	PXOR   X6, X6
	XORQ   CX, CX
	JMP    test

row:
	LEAQ       AHEAD(CX), AX
	CMPQ       AX, R8
	CMOVQCC    CX, AX
	MOVL       (SI)(AX*4), AX
	PREFETCHT0 (R10)(AX*4)
	PREFETCHT0 28(R10)(AX*4)
	MOVL       (SI)(CX*4), BX
	MOVL       (R9)(CX*4), R13
	MOVQ       R13, X5
	PSHUFD     $0, X5, X5

eight:
	LEAQ     8(BX), DX
	CMPQ     DX, R11
	JA       one
	MOVOU    (R10)(BX*4), X0
	MOVOU    16(R10)(BX*4), X1
	MATCH(X0, X2)
	MATCH(X1, X3)
	PACKSSLW X1, X0
	PMOVMSKB X0, AX
	BSFL     AX, AX
	JEQ      onward
	LEAQ     (R10)(BX*4), BX
	MOVL     (BX)(AX*2), AX

done:
	ANDL R12, AX
	MOVL AX, (DI)(CX*4)
	INCQ CX

test:
	CMPQ CX, R8
	JB   row
	RET

onward:
	MOVQ DX, BX
	JMP  eight

	// The last slots go one by one, and then the search wraps around.
one:
	CMPQ  BX, R11
	JB    compare
	XORQ  BX, BX

compare:
	MOVL  (R10)(BX*4), AX
	TESTL AX, AX
	JEQ   done
	MOVL  AX, DX
	XORL  R13, DX
	CMPL  DX, R12
	JLS   done
	INCQ  BX
	JMP   eight
