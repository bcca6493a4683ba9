package history

import (
	"cmp"
	"slices"

	"archimedes/internal/sys/images"
	"archimedes/llm"
)

// Where a model states no limit, that of the strictest large provider applies.
const (
	maxImages       = 100
	maxRequestBytes = 20 << 20
	// A request with up to manyImages may have them as large as largeImageSide.
	manyImages     = 20
	largeImageSide = 8000
)

// ImageLimit returns the size to which a model's images are shrunk.
func ImageLimit(model *llm.Model, options Options) llm.ImageSize {
	limit := model.InputLimits.Images.Resize
	if options.KeepImageSize {
		limit.MaxWidth, limit.MaxHeight = largeImageSide, largeImageSide
	}
	return limit
}

// image returns the blocks that stand for the nth image of a message.
func (b *Builder) image(block llm.Block, nth int) []llm.Block {
	limits := b.model.InputLimits.Images
	switch {
	case b.options.BlockImages:
		return b.leaveOut("the user's settings block images")
	case !b.model.SeesImages():
		return b.leaveOut("this model takes only text")
	case nth > cmp.Or(limits.MaxPerMessage, maxImages):
		return b.leaveOut("the message has too many")
	}
	fitted, note, err := images.Fit(block, ImageLimit(b.model, b.options))
	if err != nil {
		return b.leaveOut(err.Error())
	}
	if note != "" {
		return []llm.Block{fitted, llm.Text(note)}
	}
	return []llm.Block{fitted}
}

func (b *Builder) leaveOut(reason string) []llm.Block {
	if !slices.Contains(b.leftOut, reason) {
		b.leftOut = append(b.leftOut, reason)
	}
	return []llm.Block{leftOut(reason)}
}

func leftOut(reason string) llm.Block { return llm.Text("(An image is left out: " + reason + ".)") }

// dropOldImages makes room, oldest first, when there are more images than a request may carry. That costs the
// provider's cache, so it frees a quarter of the room and not just enough for one more.
func (b *Builder) dropOldImages() {
	limits := b.model.InputLimits
	most := imageTally{
		cmp.Or(limits.Images.MaxPerRequest, maxImages), cmp.Or(limits.MaxRequestBytes, maxRequestBytes) / 4 * 3,
	}
	if !b.images.exceeds(most) {
		return
	}
	roomy := imageTally{most.number - most.number/4, most.bytes - most.bytes/4}
	// Earlier requests share the slice, and the encodings hold the images that go.
	b.out = slices.Clone(b.out)
	b.encodings = new(llm.Encodings)
	for i, message := range b.out {
		goal := roomy
		if i == len(b.out)-1 {
			goal = most // the model has not seen these yet
		}
		if !b.images.exceeds(goal) || tallyImages(message).number == 0 {
			continue
		}
		changed := *message
		changed.Content = slices.Clone(changed.Content)
		for j, block := range changed.Content {
			if block.Type == llm.BlockImage && b.images.exceeds(goal) {
				b.images.number--
				b.images.bytes -= len(block.Data)
				changed.Content[j] = leftOut("newer ones took its place")
			}
		}
		b.out[i] = &changed
	}
}

type imageTally struct{ number, bytes int }

func (t *imageTally) add(message *llm.Message) {
	for i := range message.Content {
		if block := &message.Content[i]; block.Type == llm.BlockImage {
			t.number++
			t.bytes += len(block.Data)
		}
	}
}

func (t *imageTally) exceeds(limit imageTally) bool {
	return t.number > limit.number || t.bytes > limit.bytes
}

func tallyImages(messages ...*llm.Message) (tally imageTally) {
	for _, message := range messages {
		tally.add(message)
	}
	return tally
}
