package rpc

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAnOverlongLineCostsOnlyItself(t *testing.T) {
	lines := bufio.NewReader(io.MultiReader(io.LimitReader(endless{}, maxLineSize),
		strings.NewReader("x\na\u2028b\rc\nlast")))
	_, err := readLine(lines)
	require.ErrorIs(t, err, errTooLong)
	line, err := readLine(lines)
	require.NoError(t, err)
	assert.Equal(t, "a\u2028b\rc\n", string(line))
	line, err = readLine(lines)
	require.ErrorIs(t, err, io.EOF)
	assert.Equal(t, "last", string(line))
}
