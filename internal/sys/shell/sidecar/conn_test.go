//go:build unix

package sidecar

import (
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"archimedes/internal/sys/calls"
)

func TestEachOfManyCallsGetsItsOwnDescriptors(t *testing.T) {
	type order struct {
		Text   string
		Output Attachment
	}
	ours, file, err := pair()
	require.NoError(t, err)
	defer ours.Close()
	fd, err := unix.Dup(int(file.Fd()))
	require.NoError(t, err)
	require.NoError(t, file.Close())
	theirs, err := open(fd)
	require.NoError(t, err)
	defer theirs.Close()
	table := calls.Table{}
	calls.Do(table, "print", func(_ context.Context, given order) error {
		fds := theirs.Take(given.Output)
		defer CloseAll(fds)
		_, err := unix.Write(fds[0], []byte(strings.TrimSpace(given.Text)))
		return err
	})
	go func() { _ = table.Serve(t.Context(), theirs) }()

	client := calls.NewClient(ours)
	var calling sync.WaitGroup
	for i := range 100 {
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		calling.Go(func() {
			defer reader.Close()
			output, err := ours.Attach(int(writer.Fd()))
			assert.NoError(t, err)
			assert.NoError(t, writer.Close())
			padded := strconv.Itoa(i) + strings.Repeat(" ", i*5000) // beyond what the socket holds
			_, err = calls.Call[calls.None](t.Context(), client, "print", order{padded, output})
			assert.NoError(t, err)
			printed, _ := io.ReadAll(reader)
			assert.Equal(t, strconv.Itoa(i), string(printed))
		})
	}
	calling.Wait()
}
