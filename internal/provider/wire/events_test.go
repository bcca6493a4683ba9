package wire

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func readEvents(t *testing.T, stream io.Reader) (events []string) {
	reader := newEventReader(stream)
	for {
		name, data, err := reader.Next()
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return events
		}
		events = append(events, string(name)+"="+string(data))
	}
}

func TestEventsHaveANameAndLinesOfData(t *testing.T) {
	stream := "event: lost\n\n: comment\ndata: 1\r\ndata: 2\r\n\r\nid: 7\revent: e\rdata:3\r\rdata: 4"
	require.Equal(t, []string{"=1\n2", "e=3", "=4"}, readEvents(t, strings.NewReader(stream)))
}

// FuzzEvents checks that events depend neither on the kind of line end nor on how reads divide the stream.
func FuzzEvents(f *testing.F) {
	f.Add("event: a\r\ndata: 1\r\n\r\n: ping\rdata\r\rdata: 2\n")
	f.Add("data: 1\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		want := readEvents(t, strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)))
		require.Equal(t, want, readEvents(t, strings.NewReader(stream)))
		require.Equal(t, want, readEvents(t, iotest.OneByteReader(strings.NewReader(stream))))
	})
}
