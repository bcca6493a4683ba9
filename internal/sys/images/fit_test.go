package images

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"

	"archimedes/llm"
)

// marked returns a white picture whose top left quarter is black.
func marked(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return picture
}

func encoded(mimeType string, picture image.Image) []byte {
	var out bytes.Buffer
	switch mimeType {
	case typePNG:
		_ = png.Encode(&out, picture)
	case typeJPEG:
		_ = jpeg.Encode(&out, picture, nil)
	case typeGIF:
		_ = gif.Encode(&out, picture, nil)
	case typeBMP:
		_ = bmp.Encode(&out, picture)
	case typeWebP:
		data, _ := os.ReadFile("testdata/marked.webp")
		return data
	}
	return out.Bytes()
}

func blockOf(data []byte) llm.Block {
	return llm.Image("image/wrong", base64.StdEncoding.EncodeToString(data))
}

func pictureIn(t *testing.T, block llm.Block) image.Image {
	data, err := base64.StdEncoding.DecodeString(block.Data)
	require.NoError(t, err)
	picture, format, err := image.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	require.Equal(t, "image/"+format, block.MimeType)
	return picture
}

func brightness(picture image.Image, x, y int) uint8 {
	return color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y
}

func withOrientation(photo []byte, turn byte) []byte {
	exif := []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00")
	return slices.Concat(photo[:2], exif, []byte{turn, 0, 0, 0, 0, 0, 0}, photo[2:])
}

func TestTextIsNoImage(t *testing.T) {
	for _, text := range []string{"", "GIF", "GIF89a is a format from 1989.\n", "BMW makes cars and motorcycles\n", "RIFF1234WAVEfmt "} {
		assert.Empty(t, Sniff([]byte(text)), text)
	}
}

func TestSoundImageOnlyGetsItsTypeCorrected(t *testing.T) {
	for _, mimeType := range []string{typePNG, typeJPEG, typeGIF, typeWebP} {
		block := blockOf(encoded(mimeType, marked(40, 20)))
		fitted, note, err := Fit(block, llm.ImageSize{})
		require.NoError(t, err)
		assert.Equal(t, llm.Image(mimeType, block.Data), fitted)
		assert.Empty(t, note)
	}
}

func TestEveryTypeShrinksAndIsRefusedWhenCutShort(t *testing.T) {
	for _, mimeType := range []string{typePNG, typeJPEG, typeGIF, typeWebP, typeBMP} {
		data := encoded(mimeType, marked(40, 20))
		fitted, note, err := Fit(blockOf(data), llm.ImageSize{MaxWidth: 8})
		require.NoError(t, err)
		picture := pictureIn(t, fitted)
		assert.Equal(t, image.Pt(8, 4), picture.Bounds().Size())
		assert.Less(t, brightness(picture, 0, 0), uint8(40))
		assert.Greater(t, brightness(picture, 7, 3), uint8(215))
		assert.Equal(t, "[Shown at 8x4. The original is 40x20, so its coordinates are 5.00 times these.]", note)

		_, _, err = Fit(blockOf(data[:len(data)-8]), llm.ImageSize{})
		assert.ErrorContains(t, err, "damaged", mimeType)
	}
}

func TestBitmapBecomesPNG(t *testing.T) {
	fitted, _, err := Fit(blockOf(encoded(typeBMP, marked(4, 4))), llm.ImageSize{})
	require.NoError(t, err)
	assert.Equal(t, typePNG, fitted.MimeType)
}

func TestNoiseIsBroughtUnderTheByteLimitTheSameWayEachTime(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 200, 200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix[len(noise.Pix)/2:])
	block, limit := blockOf(encoded(typePNG, noise)), llm.ImageSize{MaxBytes: 4000}
	fitted, _, err := Fit(block, limit)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(fitted.Data), limit.MaxBytes)
	assert.Greater(t, brightness(pictureIn(t, fitted), 0, 0), uint8(240), "what was transparent is white")
	again, _, _ := Fit(block, limit)
	assert.Equal(t, fitted, again)
	twice, _, _ := Fit(fitted, limit)
	assert.Equal(t, fitted, twice)

	_, _, err = Fit(block, llm.ImageSize{MaxBytes: 10})
	assert.ErrorContains(t, err, "10 bytes")
}

func TestPhotoIsTurnedUpright(t *testing.T) {
	// The corner where the stored top left belongs, by the EXIF standard.
	corners := []image.Point{{0, 0}, {39, 0}, {39, 19}, {0, 19}, {0, 0}, {19, 0}, {19, 39}, {0, 39}}
	for i, corner := range corners {
		fitted, _, err := Fit(blockOf(withOrientation(encoded(typeJPEG, marked(40, 20)), byte(i+1))), llm.ImageSize{})
		require.NoError(t, err)
		picture := pictureIn(t, fitted)
		assert.Equal(t, i >= 4, picture.Bounds().Dy() == 40, "orientation %d", i+1)
		assert.Less(t, brightness(picture, corner.X, corner.Y), uint8(40), "orientation %d", i+1)
	}
}

func TestHugeImageIsRefusedBeforeItIsDecoded(t *testing.T) {
	data := encoded(typePNG, marked(2, 2))
	binary.BigEndian.PutUint32(data[16:], 50_000)
	binary.BigEndian.PutUint32(data[20:], 50_000)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	_, _, err := Fit(blockOf(data), llm.ImageSize{})
	assert.ErrorContains(t, err, "50000x50000, over the limit of 128 megapixels")
}

func FuzzOrientation(f *testing.F) {
	f.Add(withOrientation([]byte("\xff\xd8\xff\xda"), 6))
	f.Add([]byte("RIFF\x00\x00\x00\x00WEBPEXIF\x16\x00\x00\x00II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x03\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, mimeType := range []string{typeJPEG, typeWebP} {
			turn := orientationOf(mimeType, data)
			require.True(t, turn >= 1 && turn <= 8)
		}
	})
}

func BenchmarkFit4KScreenshot(b *testing.B) {
	block := blockOf(encoded(typePNG, marked(3840, 2160)))
	for b.Loop() {
		_, _, _ = Fit(block, llm.ImageSize{})
	}
}
