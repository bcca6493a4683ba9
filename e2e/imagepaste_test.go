//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startX gives the world an X server of its own. Whatever owns its clipboard ends with it.
func (w *world) startX() {
	server := exec.Command(systemProgram(w.t, "Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "64x64x24")
	ready, err := server.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, server.Start())
	w.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	display, err := bufio.NewReader(ready).ReadString('\n')
	require.NoError(w.t, err, "Xvfb did not start")
	w.env = append(w.env, "DISPLAY=:"+strings.TrimSpace(display))
}

func (w *world) xclip(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), systemProgram(w.t, "xclip"), append([]string{"-selection", "clipboard"}, args...)...)
	cmd.Env = w.env
	return cmd
}

func (s *screen) awaitClipboard(target, content string) {
	s.t.Helper()
	s.until("the clipboard", func() bool {
		held, _ := s.xclip("-out", "-target", target).Output()
		return string(held) == content
	})
}

func (s *screen) setClipboard(target, content string) {
	owner := s.xclip("-in", "-target", target)
	owner.Stdin = strings.NewReader(content)
	require.NoError(s.t, owner.Run())
	s.awaitClipboard(target, content)
}

// sunsetPNG is a red sky with a sun, over a blue sea.
func sunsetPNG(t testing.TB, width, height int) string {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			switch dx, dy := x-width/2, y-height/2; {
			case y >= height*2/3:
				picture.Set(x, y, color.RGBA{0x10, 0x40, 0xa0, 0xff})
			case dx*dx+dy*dy < height*height/12:
				picture.Set(x, y, color.RGBA{0xff, 0xd0, 0x40, 0xff})
			default:
				picture.Set(x, y, color.RGBA{0xd0, 0x40, 0x30, 0xff})
			}
		}
	}
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, picture))
	return encoded.String()
}

func TestAnImageOnTheClipboardReachesTheModel(t *testing.T) {
	w := draftWorld(t, nil)
	w.startX()
	s, sunset := w.terminal(100, 24), sunsetPNG(t, 480, 240)
	s.setClipboard("image/png", sunset)
	s.typeText("What is in ")
	s.press("ctrl+v")
	s.await("│ What is in [Image #1]", "▄▄▄")
	sea, _ := s.colors("▄")
	assert.Equal(t, "#1040a0", sea)

	s.setClipboard("image/png", sunsetPNG(t, 200, 300))
	s.press("ctrl+v")
	s.await("[Image #2]", "▄  ▄")
	s.snapshot("image-paste")

	s.press("backspace", "backspace")
	s.awaitGone("▄  ▄")
	s.press("enter")
	assert.Equal(t, 1, s.awaitPrompt("What is in [Image #1]").Images)
	assert.Contains(t, string(w.lastRequest().Body), base64.StdEncoding.EncodeToString([]byte(sunset)))
	s.awaitReply("Noted.")
	s.await("▄▄▄")
	s.snapshot("image-sent")
}

func TestThePasteKeyTakesWhateverTheClipboardHolds(t *testing.T) {
	w := draftWorld(t, nil)
	w.startX()
	s := w.terminal(100, 30)
	for _, step := range []struct{ target, content, want string }{
		{want: "The clipboard holds no image or text."},
		{"UTF8_STRING", "plain 語 ", "│ plain 語"},
		{"text/uri-list", "file://" + strings.ReplaceAll(w.write("my shot.png", sunsetPNG(t, 64, 64)), " ", "%20"), "│ plain 語 [Image #1]"},
		{"image/png", sunsetPNG(t, 64, 64)[:99], "nothing was attached: the image is damaged"},
		{"image/png", sunsetPNG(t, 64, 64) + strings.Repeat("x", 20<<20), "over the limit of 20 MiB"},
	} {
		if step.target != "" {
			s.setClipboard(step.target, step.content)
		}
		s.press("ctrl+v")
		s.await(step.want)
	}
	assert.NotContains(t, s.text(), "[Image #2]")
}

func TestThePasteKeySaysWhenThereIsNoClipboard(t *testing.T) {
	s := draftWorld(t, nil).terminal(120, 15)
	s.press("ctrl+v")
	s.await("nothing was pasted: there is no clipboard within reach")
}

func TestCopyingFillsTheRealClipboard(t *testing.T) {
	w := draftWorld(t, nil)
	w.startX()
	s := w.terminal(80, 15, "Hello")
	s.awaitReply("Noted.")
	s.press("ctrl+x")
	s.await("copied")
	s.awaitClipboard("UTF8_STRING", "Noted.")
	assert.NotContains(t, s.written(), "\x1b]52;")
}

func TestDroppedImagesAreAttachedAndOtherFilesStayPaths(t *testing.T) {
	w := draftWorld(t, nil)
	first, second := w.write("my shot.png", sunsetPNG(t, 64, 64)), w.write("it's.png", sunsetPNG(t, 96, 64))
	notes, pipe := w.write("notes.png", "not an image"), filepath.Join(w.project, "pipe.png")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	s := w.terminal(200, 30)
	s.paste(strings.Join([]string{"'" + first + "'", notes, pipe, strings.ReplaceAll(second, "'", `\'`)}, " "))
	s.await("[Image #1]", "[Image #2]")
	s.press("enter")
	assert.Equal(t, 2, s.awaitPrompt("[Image #1] "+notes+" "+pipe+" [Image #2]").Images)
}

func TestAnImageDroppedIntoAShellCommandStaysAPath(t *testing.T) {
	w := draftWorld(t, nil)
	path := w.write("shot.png", sunsetPNG(t, 64, 64))
	s := w.terminal(200, 20)
	s.typeText("!cp ")
	s.paste(path)
	s.awaitStill(restTime)
	s.submit(" copy.png && echo copy$((6*7))")
	s.await("copy42")
}

func TestAModelThatTakesNoImagesIsNamed(t *testing.T) {
	w := draftWorld(t, nil)
	w.models(object{"input": []string{"text"}})
	s := w.terminal(100, 20)
	s.paste(w.write("shot.png", sunsetPNG(t, 64, 64)))
	s.await("[Image #1]", "m does not take images")
}

func TestSharpImagesAreLaidOverThePreviewAndTakenOff(t *testing.T) {
	for variable, c := range map[string]struct{ place, remove string }{
		"TERM=xterm-kitty":       {"\x1b_Ga=T,f=100,", "\x1b_Ga=d,d=I,"},
		"TERM_PROGRAM=iTerm.app": {"\x1b]1337;File=inline=1;", ansi.EraseEntireScreen},
	} {
		t.Run(variable, func(t *testing.T) {
			w := draftWorld(t, nil)
			w.env = append(w.env, variable)
			s := w.terminal(100, 20)
			s.paste(w.write("shot.png", sunsetPNG(t, 480, 240)))
			s.awaitWritten(c.place)
			s.awaitCursorAfter("[Image #1]")
			s.resize(90, 20)
			s.until("the image to be laid again", func() bool { return strings.Count(s.written(), c.place) == 2 })
			s.press("backspace")
			s.until("the image to be taken off", func() bool {
				written := s.written()
				return strings.LastIndex(written, c.remove) > strings.LastIndex(written, c.place)
			})
			s.quit()
		})
	}
}
