package images

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	"golang.org/x/image/webp"

	"archimedes/llm"
)

// The largest image that Fit will decode.
const (
	MaxFileBytes = 64 << 20
	maxPixels    = 128_000_000
)

const (
	defaultSide    = 2000
	defaultBytes   = 4608 << 10
	defaultQuality = 80
	lowQuality     = 50
)

// Fit returns an image block that is sound, upright, of a type that providers take, and within limit, whose zero
// fields mean 2000x2000 pixels and 4.5 MB of base64. A block that already is comes back as it was. The note is for
// the model, and is empty unless the size changed. The same input always gives the same bytes.
func Fit(block llm.Block, limit llm.ImageSize) (fitted llm.Block, note string, err error) {
	limit = llm.ImageSize{
		MaxWidth:    cmp.Or(max(limit.MaxWidth, 0), defaultSide),
		MaxHeight:   cmp.Or(max(limit.MaxHeight, 0), defaultSide),
		MaxBytes:    cmp.Or(max(limit.MaxBytes, 0), defaultBytes),
		JPEGQuality: cmp.Or(max(limit.JPEGQuality, 0), defaultQuality),
	}
	if len(block.Data) > base64.StdEncoding.EncodedLen(MaxFileBytes) {
		return llm.Block{}, "", fmt.Errorf("the image is over the limit of %d MB; scale it down first",
			MaxFileBytes>>20)
	}
	data, err := base64.StdEncoding.DecodeString(block.Data)
	if err != nil {
		return llm.Block{}, "", fmt.Errorf("the image is not valid base64: %w", err)
	}
	block.MimeType = Sniff(data)
	if block.MimeType == typePNG {
		data = withoutDamagedExtras(data)
	}
	picture, err := decode(block.MimeType, data)
	if err != nil {
		return llm.Block{}, "", err
	}
	turn := orientationOf(block.MimeType, data)
	original := turn.size(picture.Bounds().Size())
	size := within(original, limit.MaxWidth, limit.MaxHeight)
	encodedLen := base64.StdEncoding.EncodedLen(len(data))
	if size == original && turn == upright && block.MimeType != typeBMP && encodedLen <= limit.MaxBytes {
		if len(block.Data) != encodedLen { // It had line breaks, or a damaged chunk.
			block.Data = base64.StdEncoding.EncodeToString(data)
		}
		return block, "", nil
	}
	for {
		mimeType, encoded := encode(turn.apply(scale(picture, turn.size(size))), block.MimeType == typeJPEG, limit)
		if encoded != nil {
			block.MimeType, block.Data = mimeType, base64.StdEncoding.EncodeToString(encoded)
			return block, sizeNote(original, size), nil
		}
		if size.X == 1 && size.Y == 1 {
			return llm.Block{}, "", fmt.Errorf("no image fits the model's limit of %d bytes", limit.MaxBytes)
		}
		size = image.Pt(max(1, size.X*2/3), max(1, size.Y*2/3))
	}
}

// decode reads all of the picture, as only that shows whether it is cut short.
func decode(mimeType string, data []byte) (image.Image, error) {
	var measure func(io.Reader) (image.Config, error)
	var read func(io.Reader) (image.Image, error)
	switch mimeType {
	case typePNG:
		measure, read = png.DecodeConfig, png.Decode
	case typeJPEG:
		measure, read = jpeg.DecodeConfig, jpeg.Decode
	case typeGIF:
		measure, read = gif.DecodeConfig, gif.Decode
	case typeWebP:
		measure, read = webp.DecodeConfig, webp.Decode
	case typeBMP:
		measure, read = bmp.DecodeConfig, bmp.Decode
	default:
		return nil, errors.New("the data is not a PNG, JPEG, GIF, WebP or BMP image")
	}
	config, err := measure(bytes.NewReader(data))
	if err == nil && int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fmt.Errorf("the image is %dx%d, over the limit of %d megapixels; scale it down first",
			config.Width, config.Height, maxPixels/1_000_000)
	}
	var picture image.Image
	if err == nil {
		picture, err = read(bytes.NewReader(data))
	}
	// The GIF decoder stops after the first frame, so look for the file's trailer.
	if err == nil && (picture.Bounds().Empty() || mimeType == typeGIF &&
		!bytes.HasSuffix(bytes.TrimRight(data, "\x00\r\n"), []byte("\x00;"))) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("the image is damaged, or of an unsupported kind: %w", err)
	}
	return picture, nil
}

func within(size image.Point, width, height int) image.Point {
	if size.X <= width && size.Y <= height {
		return size
	}
	factor := min(float64(width)/float64(size.X), float64(height)/float64(size.Y))
	return image.Pt(max(1, int(float64(size.X)*factor+0.5)), max(1, int(float64(size.Y)*factor+0.5)))
}

// scale at most halves in each step. The cheap filter then still sees every pixel, in a fraction of the time and
// memory that a wide one takes.
func scale(picture image.Image, size image.Point) *image.RGBA {
	for {
		from := picture.Bounds()
		step := image.NewRGBA(image.Rect(0, 0, max(size.X, (from.Dx()+1)/2), max(size.Y, (from.Dy()+1)/2)))
		draw.ApproxBiLinear.Scale(step, step.Rect, picture, from, draw.Src, nil)
		if step.Rect.Size() == size {
			return step
		}
		picture = step
	}
}

// encode returns the best encoding that is within the limit, or nil. PNG keeps the text of a screenshot sharp.
func encode(picture *image.RGBA, photo bool, limit llm.ImageSize) (mimeType string, data []byte) {
	var out bytes.Buffer
	fits := func(err error) bool { return err == nil && base64.StdEncoding.EncodedLen(out.Len()) <= limit.MaxBytes }
	if !photo && fits(png.Encode(&out, picture)) {
		return typePNG, out.Bytes()
	}
	// JPEG has no transparency, and would show it as black.
	opaque := image.NewRGBA(picture.Rect)
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, picture, image.Point{}, draw.Over)
	for _, quality := range []int{limit.JPEGQuality, lowQuality} {
		out.Reset()
		if fits(jpeg.Encode(&out, opaque, &jpeg.Options{Quality: quality})) {
			return typeJPEG, out.Bytes()
		}
	}
	return "", nil
}

func sizeNote(original, shown image.Point) string {
	if shown == original {
		return ""
	}
	factor := float64(max(original.X, original.Y)) / float64(max(shown.X, shown.Y))
	return fmt.Sprintf("[Shown at %dx%d. The original is %dx%d, so its coordinates are %.2f times these.]",
		shown.X, shown.Y, original.X, original.Y, factor)
}
