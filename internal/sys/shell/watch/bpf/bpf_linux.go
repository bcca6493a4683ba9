//go:build amd64 || arm64

// Package bpf writes seccomp filters.
package bpf

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// Offsets in struct seccomp_data. A value's low half comes first.
	numberAt, archAt, callerAt, argumentsAt = 0, 4, 8, 16
	// x32Bit marks the calls of amd64's second ABI.
	x32Bit = 0x40000000
)

// Program is some instructions.
type Program []unix.SockFilter

// NativeArch is how seccomp names this program's architecture.
func NativeArch() uint32 {
	if runtime.GOARCH == "arm64" {
		return unix.AUDIT_ARCH_AARCH64
	}
	return unix.AUDIT_ARCH_X86_64
}

// Join runs programs one after another.
func Join(programs ...Program) Program { return slices.Concat(programs...) }

// LoadNativeCall loads the call's number. For a call of another architecture it runs foreign, which must return.
func LoadNativeCall(foreign Program) Program {
	return Join(load(archAt), Unless(NativeArch(), foreign), load(numberAt), IfAny(x32Bit, foreign))
}

// LoadArgument loads the low half of an argument.
func LoadArgument(index int) Program { return load(argumentsAt + 8*index) }

// LoadCallerRegion loads the high half of the address from which the call is made.
func LoadCallerRegion() Program { return load(callerAt + 4) }

func load(offset int) Program {
	return Program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}}
}

// And masks what is loaded.
func And(mask uint32) Program {
	return Program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask}}
}

// If runs then if what is loaded is the value.
func If(value uint32, then Program) Program {
	return Join(Program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then)
}

// Unless runs then if what is loaded is not the value.
func Unless(value uint32, then Program) Program {
	return Join(Program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(len(then))}}, then)
}

// IfAny runs then if what is loaded has any of the bits.
func IfAny(bits uint32, then Program) Program {
	return Join(Program{{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: bits, Jf: uint8(len(then))}}, then)
}

// Return ends the filter with an action.
func Return(action uint32) Program { return Program{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// Fail ends the filter, and the call with an error.
func Fail(errno unix.Errno) Program { return Return(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// Install puts the filter on this thread. It returns the listener, if the flags ask for one.
func (p Program) Install(flags uintptr) (listener int, err error) {
	header := unix.SockFprog{Len: uint16(len(p)), Filter: &p[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}
