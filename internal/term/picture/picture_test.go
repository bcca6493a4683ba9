package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/term"
	"archimedes/llm"
)

func pngOf(t *testing.T, picture image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, png.Encode(&out, picture))
	return out.Bytes()
}

func blockOf(data []byte) llm.Block { return llm.Image("", base64.StdEncoding.EncodeToString(data)) }

func TestAPictureKeepsItsShapeWithinItsRoom(t *testing.T) {
	for pixels, want := range map[image.Point]image.Point{
		{1600, 800}: {40, 10}, {800, 1600}: {10, 10}, {3000, 300}: {60, 3}, {64, 64}: {8, 4},
		{1, 1}: {2, 1}, {5000, 1}: {60, 1}, {1, 5000}: {1, 10},
	} {
		p, err := Decode(blockOf(pngOf(t, image.NewGray(image.Rectangle{Max: pixels}))), 60, 10)
		require.NoError(t, err)
		assert.Equal(t, want, image.Pt(p.Columns, p.Rows), pixels)
		assert.Len(t, p.Lines, p.Rows)
		assert.Equal(t, p.Columns, term.Width(p.Lines[0]))
	}
}

func TestACellShowsTwoPixelsAndGreyForTransparency(t *testing.T) {
	source := image.NewNRGBA(image.Rect(0, 0, 2, 2))
	source.Set(0, 0, color.NRGBA{255, 0, 0, 255})
	source.Set(1, 0, color.NRGBA{255, 0, 0, 255})
	source.Set(0, 1, color.NRGBA{0, 0, 255, 255})
	p, err := Decode(blockOf(pngOf(t, source)), 9, 9)
	require.NoError(t, err)
	assert.Equal(t, []string{"\x1b[48;2;255;0;0m\x1b[38;2;0;0;255m▄\x1b[38;2;160;160;160m▄\x1b[39m\x1b[49m"}, p.Lines)
}

func TestABombAndRubbishAreRefused(t *testing.T) {
	bomb := pngOf(t, image.NewGray(image.Rect(0, 0, 1, 1)))
	binary.BigEndian.PutUint64(bomb[16:], 60_000<<32|60_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	_, err := Decode(blockOf(bomb), 60, 10)
	assert.ErrorContains(t, err, "60000x60000, over the limit")
	_, err = Decode(llm.Image("image/png", "\x1b]0;title\a"), 60, 10)
	assert.ErrorContains(t, err, "not valid base64")
}

func TestBothProtocolsCarryAPhotoAsPNG(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 160, 80))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var photo bytes.Buffer
	require.NoError(t, jpeg.Encode(&photo, noise, nil))
	p, err := Decode(blockOf(photo.Bytes()), 60, 10)
	require.NoError(t, err)

	commands, payload := regexp.MustCompile("\x1b_G([^;]*);([^\x1b]*)\x1b\\\\").FindAllStringSubmatch(p.Place(Kitty, 1), -1), ""
	require.Greater(t, len(commands), 2)
	for i, command := range commands {
		assert.LessOrEqual(t, len(command[2]), kittyChunk)
		assert.Equal(t, i == len(commands)-1, strings.HasSuffix(command[1], "q=2,m=0"))
		payload += command[2]
	}
	assert.Contains(t, commands[0][1], "c=20,r=5")
	assert.Contains(t, Remove(Kitty, 1), regexp.MustCompile(`i=\d+,`).FindString(commands[0][1]))
	data, err := base64.StdEncoding.DecodeString(payload)
	require.NoError(t, err)
	sent, err := png.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, noise.Rect, sent.Bounds())

	assert.Equal(t, fmt.Sprintf("\x1b]1337;File=inline=1;size=%d;width=20;height=5;preserveAspectRatio=0:%s\a", len(data), payload), p.Place(ITerm2, 1))
	assert.Empty(t, p.Place(None, 1)+Remove(None, 1)+Remove(ITerm2, 1))
}

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		env, setting string
		want         Protocol
	}{
		{"TERM=xterm-256color", "auto", None},
		{"TERM=xterm-kitty", "auto", Kitty},
		{"TERM_PROGRAM=WezTerm", "auto", Kitty},
		{"TERM_PROGRAM=iTerm.app", "auto", ITerm2},
		{"LC_TERMINAL=iTerm2", "auto", ITerm2},
		{"TERM_PROGRAM=vscode KITTY_WINDOW_ID=1 LC_TERMINAL=iTerm2", "auto", None},
		{"TERM=xterm-kitty TMUX=/tmp/t", "auto", None},
		{"TERM=xterm-kitty PI_IMAGE_PROTOCOL=none", "auto", None},
		{"TERM=xterm-kitty", "false", None},
		{"PI_IMAGE_PROTOCOL=kitty", "iterm2", ITerm2},
	} {
		assert.Equal(t, c.want, Detect(strings.Fields(c.env), c.setting), c)
	}
}
