#include "textflag.h"

// SI is at an element, AX is its tag, and DI is where its bytes go.

// DECODE sets BX to the element's kind, DX to its length and R10 to its offset, and reads the next
// tag for both a literal and a match. Finding that tag is all that one element waits for from the last.
#define DECODE \
	MOVL    AX, CX;             \
	SHRL    $2, CX;             \
	MOVL    AX, BX;             \
	ANDL    $3, BX;             \
	MOVBLZX 2(SI)(CX*1), R8;    \
	MOVBLZX 1(SI)(BX*1), R9;    \
	SHLL    $4, AX;             \
	MOVL    (R11)(AX*1), DX;    \
	MOVWLZX 1(SI), R10;         \
	ANDL    4(R11)(AX*1), R10;  \
	ADDL    8(R11)(AX*1), R10

// LOCATE turns R10 into the address of the bytes, in R14, and moves SI and AX on to the next element.
#define LOCATE \
	MOVQ    DI, R14;            \
	SUBQ    R10, R14;           \
	CMPQ    R14, R15;           \
	JLT     done;               \
	INCQ    SI;                 \
	INCL    CX;                 \
	TESTL   BX, BX;             \
	CMOVQEQ SI, R14;            \
	CMOVLEQ R8, R9;             \
	CMOVLEQ CX, BX;             \
	MOVL    R9, AX;             \
	ADDQ    BX, SI

#define SHORT \
	DECODE;                     \
	CMPL  R10, 12(R11)(AX*1);   \
	JB    other;                \
	LOCATE;                     \
	MOVOU (R14), X0;            \
	MOVOU X0, (DI);             \
	ADDQ  DX, DI

#define MOVE16(at) \
	MOVOU at(R14), X0; \
	MOVOU X0, at(DI)

// MARGIN covers what one turn of the loop reads and writes: three short elements and another of up to 64 bytes.
#define MARGIN 128

// func expandByTable(out, in []byte, from, to int, meanings *[256]tagMeaning) (newFrom, newTo int)
TEXT ·expandByTable(SB), NOSPLIT, $0-88
	MOVQ out_base+0(FP), R15
	MOVQ out_len+8(FP), R13
	LEAQ -MARGIN(R15)(R13*1), R13
	MOVQ in_base+24(FP), SI
	MOVQ in_len+32(FP), R12
	LEAQ -MARGIN(SI)(R12*1), R12
	ADDQ from+48(FP), SI
	MOVQ to+56(FP), DI
	ADDQ R15, DI
	MOVQ meanings+64(FP), R11
	CMPQ SI, R12
	JGE  done
	MOVBLZX (SI), AX

loop:
	CMPQ SI, R12
	JGE  done
	CMPQ DI, R13
	JGE  done
	SHORT
	SHORT
	SHORT
	SHORT
	JMP  loop

	// The element is long, or overlaps what it writes, or is for the caller.
other:
	CMPL  BX, $3
	JEQ   done
	TESTL BX, BX
	JNE   match
	CMPL  CX, $60
	JAE   done
	LOCATE

long:
	MOVE16(0)
	MOVE16(16)
	MOVE16(32)
	MOVE16(48)
	ADDQ DX, DI
	JMP  loop

match:
	TESTL R10, R10
	JEQ   done
	LOCATE
	CMPL  R10, $16
	JAE   long
	ADDQ  DI, DX
	CMPL  R10, $8
	JB    bytes

words:
	MOVQ (R14), CX
	MOVQ CX, (DI)
	ADDQ $8, R14
	ADDQ $8, DI
	CMPQ DI, DX
	JB   words
	MOVQ DX, DI
	JMP  loop

bytes:
	MOVBLZX (R14), CX
	MOVB    CX, (DI)
	INCQ    R14
	INCQ    DI
	CMPQ    DI, DX
	JB      bytes
	JMP     loop

done:
	SUBQ in_base+24(FP), SI
	MOVQ SI, newFrom+72(FP)
	SUBQ R15, DI
	MOVQ DI, newTo+80(FP)
	RET
