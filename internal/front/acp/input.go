package acp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// maxMessage is the SDK's limit for a line. It hangs up on a longer one, which would end every session.
const maxMessage = 10 << 20

// screen passes on the editor's messages, and itself answers those that the SDK would drop or hang up on.
func screen(in io.Reader, pass, out io.Writer) error {
	lines := bufio.NewReaderSize(in, maxMessage-1)
	for {
		line, err := lines.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			id := idOf(line)
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
			reject(out, id, codeInvalid, fmt.Sprintf("the message is larger than the limit of %d MB", maxMessage>>20))
		case len(bytes.TrimSpace(line)) == 0:
		case !jsonx.Value(line).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)):
			reject(out, nil, codeParse, "the line is not JSON")
		default:
			if _, err := pass.Write(line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// idOf returns the id in the start of a message, or nil.
func idOf(start []byte) jsonx.Value {
	dec := jsontext.NewDecoder(bytes.NewReader(start))
	for _, err := dec.ReadToken(); err == nil; err = dec.SkipValue() {
		if name, err := dec.ReadToken(); err == nil && name.String() == "id" {
			id, _ := dec.ReadValue()
			return id.Clone()
		}
	}
	return nil
}

func reject(out io.Writer, id jsonx.Value, code int, reason string) {
	if len(id) == 0 {
		id = jsonx.Value("null")
	}
	_, _ = fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", id,
		sdk.NewRequestError(code, reason, nil).Error())
}
