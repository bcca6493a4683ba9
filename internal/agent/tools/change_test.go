package tools

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEditReportsItsDiff(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "one\ntwo\n"})
	result := d.call(t.Context(), "edit", args{"path": "a", "edits": `[{"old_string":"two","new_string":"2"}]`})
	assert.Equal(t, "Made 1 edit in a.", result.Content.Text())
	assert.JSONEq(t,
		`{"diff":" 1 one\n-2 two\n+2 2","patch":"--- a\n+++ a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n","firstChangedLine":2}`, string(result.Details))
	assert.Equal(t, "one\n2\n", d.load("a"))
}

func TestOneFailedEditLeavesTheFileAlone(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "first line\nsecond line\n", "wide": "\xff\xfea\x00\x00\xd8"})
	text := d.fails("edit", args{
		"path": "a", "edits": []args{{"oldText": "first", "newText": "1"}, {"oldText": "second lime", "newText": "2"}},
	})
	assert.Equal(t,
		"cannot edit a: edits[1]: oldText is not in the file. The nearest match, from line 2:\nsecond line\nnone of the edits was made", text)
	assert.Equal(t, "first line\nsecond line\n", d.load("a"))
	assert.Contains(t, d.fails("edit", args{"path": "a", "edits": []args{}}), "edits is empty")
	assert.Contains(t, d.fails("edit", args{"path": "wide", "oldText": "a", "newText": "bc"}), "UTF-16")
}

func TestWriteCreatesFilesAndDirectories(t *testing.T) {
	d := newFixture(t, nil)
	assert.Equal(t, "Wrote 2 lines to new/dir/a.", d.ok("write", args{"path": "new/dir/a", "content": "1\r\n2"}))
	assert.Equal(t, "1\r\n2", d.load("new/dir/a"))
	d.ok("write", args{"path": "new/dir/a", "content": ""})
	assert.Empty(t, d.load("new/dir/a"))
}

func TestWriteRefusesWhatWouldLoseData(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "caf\xe9", "it’s": "mine"})
	assert.Contains(t, d.fails("write", args{"path": "a", "content": nil}), "content is missing")
	assert.Contains(t, d.fails("write", args{"path": "a", "content": "more", "append": true}), "no append parameter")
	d.ok("read", args{"path": "a"})
	assert.Contains(t, d.fails("write", args{"path": "a", "content": "caf\ufffd!"}), "not UTF-8")
	assert.Contains(t, d.fails("write", args{"path": "dir/", "content": ""}), "names a directory")
	assert.Contains(t, d.fails("write", args{"path": "it's", "content": "new"}), "looks the same")
	assert.Equal(t, "caf\xe9mine", d.load("a")+d.load("it’s"))

	d.ok("read", args{"path": "it's"})
	d.ok("write", args{"path": "it's", "content": "new"})
	assert.Equal(t, "new", d.load("it’s"))
}

func TestWriteOverAChangedFileWaitsForARead(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("x\r\n", 100)} {
		d := newFixture(t, map[string]string{"a": padding + "old"})
		read, write := args{"path": "a"}, args{"path": "./a", "content": padding + "agent"}
		d.ok("read", read)
		d.save("a", padding+"user's")
		assert.Contains(t, d.fails("write", write), "read it again")

		assert.Contains(t, d.ok("edit", args{"path": "a", "oldText": "'s", "newText": ""}), "other changes")
		assert.Contains(t, d.fails("write", write), "read it again", "an edit shows the model nothing")
		assert.True(t, d.load("a") == padding+"user")

		d.ok("read", read)
		d.ok("write", write)
		d.ok("edit", args{"path": "a", "oldText": "agent", "newText": "edited"})
		d.ok("write", write)
		require.NoError(t, os.Remove(d.path("a")))
		d.ok("write", write)
	}
}

func TestChangeIsJudgedByContentNotByTime(t *testing.T) {
	d := newFixture(t, map[string]string{"a": "old"})
	touch := func(at int64) { require.NoError(t, os.Chtimes(d.path("a"), time.Time{}, time.Unix(at, 0))) }
	d.ok("read", args{"path": "a"})
	touch(1)
	d.ok("write", args{"path": "a", "content": "one"})
	touch(2)
	d.ok("read", args{"path": "a"})
	d.save("a", "two")
	touch(2)
	d.fails("write", args{"path": "a", "content": "three"})
}

func TestEditsOfOneFileByManyEnginesAndSpellingsAllLand(t *testing.T) {
	var before, after strings.Builder
	for i := range 24 {
		fmt.Fprintf(&before, "<%d>\n", i)
		fmt.Fprintf(&after, "[%d]\n", i)
	}
	d := newFixture(t, map[string]string{"dir/a": before.String()})
	require.NoError(t, os.Symlink("dir", d.path("link")))
	var calls sync.WaitGroup
	for i := range 24 {
		engine := *d
		path := []string{"dir/a", "link/a", d.path("dir/a")}[i%3]
		calls.Go(func() {
			engine.call(t.Context(), "edit", args{
				"path": path, "oldText": fmt.Sprintf("<%d>", i), "newText": fmt.Sprintf("[%d]", i),
			})
		})
	}
	calls.Wait()
	assert.Equal(t, after.String(), d.load("dir/a"))
	assert.Empty(t, d.Files.locks)
}

func TestLockGoesInOrderOfAskingAndCanBeGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := NewFiles()
		unlock, _ := files.lock(t.Context(), "a")
		impatient, giveUp := context.WithCancel(t.Context())
		order := make(chan int, 4)
		for i, ctx := range []context.Context{t.Context(), impatient, t.Context(), t.Context()} {
			go func() {
				if unlock, err := files.lock(ctx, "a"); err == nil {
					order <- i
					unlock()
				}
			}()
			synctest.Wait()
		}
		giveUp()
		synctest.Wait()
		unlock()
		assert.Equal(t, []int{0, 2, 3}, []int{<-order, <-order, <-order})
	})
}
