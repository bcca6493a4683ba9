package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
)

func TestTheFileAppearsWithTheFirstMessage(t *testing.T) {
	s := started(t)
	name, err := session.NameEntry(" a\n\x1bname ")
	require.NoError(t, err)
	require.NoError(t, s.Append(name))
	assert.NoFileExists(t, s.Path())
	say(t, s, "a")
	assert.Equal(t, "a name", read(t, s.Path()).Name())
}

func TestASecondOpenerIsRefusedUntilTheFirstCloses(t *testing.T) {
	for _, text := range []string{"", header[:20], lines(header, line("a", ""))} {
		path := fileWith(t, text)
		first := open(t, path)
		_, err := session.Open(path, "/project")
		require.ErrorIs(t, err, session.ErrInUse)
		require.NoError(t, first.Close())
		say(t, first, "late")
		assert.Contains(t, spoken(open(t, path)), "late")
	}
}

func TestAnOpenerWaitsForAHolderThatIsAboutToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := fileWith(t, lines(header, line("a", "")))
		first := open(t, path)
		time.AfterFunc(50*time.Millisecond, func() { assert.NoError(t, first.Close()) })
		assert.Len(t, open(t, path).Entries(), 1)
	})
}

func TestTwoSessionsNeverShareANewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new.jsonl")
	first, second := open(t, path), open(t, path)
	say(t, first, "mine")
	require.ErrorIs(t, second.Append(said("no, mine")), session.ErrInUse)
	require.NoError(t, first.Close())
	require.ErrorContains(t, second.Close(), "another session")
	assert.Len(t, open(t, path).Entries(), 1)
}

func TestTheSessionIsWholeAgainAfterItsFileWasCutShort(t *testing.T) {
	for _, lost := range []int{1, 10, 200, 400, 10_000} {
		s := started(t, "a", "b")
		require.NoError(t, os.Truncate(s.Path(), int64(max(len(contentOf(t, s.Path()))-lost, 0))))
		say(t, s, "c")
		assert.Equal(t, idsOf(s.Entries()), idsOf(read(t, s.Path()).Entries()), "%d bytes lost", lost)
	}
}

func TestLinesOfAWriterThatTakesNoLockAreKept(t *testing.T) {
	s := started(t, "a")
	file, err := os.OpenFile(s.Path(), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	_, err = file.WriteString(line("theirs", s.Leaf().ID))
	require.NoError(t, err)
	require.NoError(t, file.Close())
	say(t, s, "b")
	assert.Equal(t, []string{"a", "b"}, spoken(read(t, s.Path())))
	assert.Len(t, read(t, s.Path()).Entries(), 3)
}

func TestAnEntryWithNoJSONFormDoesNotBlockLaterOnes(t *testing.T) {
	s := started(t, "a")
	require.ErrorContains(t, s.Append(&session.Entry{
		Link: session.Link{Kind: session.KindCustom}, Data: jsonx.Value("{"),
	}), "left out")
	say(t, s, "b")
	assert.Equal(t, []string{"a", "b"}, spoken(read(t, s.Path())))
}

func TestConcurrentAppendsFormOneBranch(t *testing.T) {
	s := started(t)
	var writers sync.WaitGroup
	for i := range 50 {
		writers.Go(func() {
			assert.NoError(t, s.Append(said(fmt.Sprint(i))))
			assert.Contains(t, spoken(s), fmt.Sprint(i))
		})
	}
	writers.Wait()
	assert.Len(t, read(t, s.Path()).Context(), 50)
}
