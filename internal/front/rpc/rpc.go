// Package rpc carries the protocol over a pair of streams, one JSON record a line.
package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"archimedes/internal/term"
	"archimedes/protocol"
)

const (
	maxLineSize = 128 << 20
	// writeSize is how much output may gather before it is written, even if more records are due.
	writeSize = 64 << 10
)

// Server serves one client.
type Server struct {
	Conn   protocol.Conn
	In     io.Reader
	Out    io.Writer
	Errors io.Writer
	// Quit is called when the client has gone. It must lead to the closing of Conn, and must not wait for that.
	Quit func()

	greeted atomic.Bool
}

// Serve returns when Conn is closed and all its records are written.
func (s *Server) Serve() (err error) {
	go s.read()
	var out []byte
	for records := s.Conn.Receive(); records != nil; records = s.Conn.Receive() {
		for i, record := range records {
			out = s.encode(out, record)
			if len(out) < writeSize && i < len(records)-1 {
				continue
			}
			if _, err := s.Out.Write(out); err != nil {
				s.Conn.Close()
				s.Quit()
				return err
			}
			out = out[:0]
			if cap(out) > 16*writeSize {
				out = nil
			}
		}
	}
	return nil
}

func (s *Server) encode(out []byte, record protocol.Record) []byte {
	if warning, ok := record.(*protocol.Warning); ok {
		term.Complain(s.Errors, warning.Message)
		if !s.greeted.Load() {
			return out
		}
	}
	out, err := protocol.AppendLine(out, record)
	if response, ok := record.(*protocol.Response); ok && err != nil {
		return s.encode(out, &protocol.Response{ID: response.ID, Command: response.Command, Error: err.Error()})
	} else if err != nil {
		term.Complain(s.Errors, err.Error())
	}
	return out
}

func (s *Server) read() {
	defer s.Quit()
	lines := bufio.NewReader(s.In)
	for {
		line, err := readLine(lines)
		if errors.Is(err, errTooLong) {
			s.Conn.Send("", &protocol.Unreadable{Name: "parse", Reason: err})
			continue
		}
		// PowerShell starts what it pipes with a byte order mark.
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		if len(line) > 0 {
			id, command := protocol.ParseCommand(line)
			if _, ok := command.(*protocol.Hello); ok {
				s.greeted.Store(true)
			}
			s.Conn.Send(id, command)
		}
		if err != nil {
			return
		}
		// A read of stdin keeps its processor for some milliseconds, with the goroutines that the command has woken.
		runtime.Gosched()
	}
}

var errTooLong = fmt.Errorf("the command is longer than the limit of %d MB", maxLineSize>>20)

// readLine splits at LF alone. It reads a line that is too long to its end, without keeping it.
func readLine(r *bufio.Reader) (line []byte, err error) {
	size := 0
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = r.ReadSlice('\n')
		size += len(piece)
		if size > maxLineSize {
			line = nil
		} else {
			line = append(line, piece...)
		}
	}
	if size > maxLineSize {
		return nil, errTooLong
	}
	return line, err
}
