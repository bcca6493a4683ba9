//go:build amd64 || arm64

package watch

import (
	"bytes"
	"errors"

	"golang.org/x/sys/unix"
)

// text reads a page at a time, since the next one may not be mapped.
func (n *notification) text(address uint64) (string, error) {
	const page = 4096
	var text []byte
	for len(text) < unix.PathMax {
		piece := make([]byte, min(page-address%page, 512))
		size, err := n.read(address, piece)
		if err != nil {
			return "", err
		}
		start, _, ended := bytes.Cut(piece[:size], []byte{0})
		text = append(text, start...)
		if ended && len(text) < unix.PathMax {
			return string(text), nil
		}
		address += uint64(size)
	}
	return "", errNoFile
}

func (n *notification) read(address uint64, into []byte) (int, error) {
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	size, err := unix.ProcessVMReadv(int(n.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	if err != nil && !errors.Is(err, unix.EFAULT) {
		err = errHidden
	}
	return size, err
}
