package views

import (
	"cmp"
	"context"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/picture"
	"archimedes/llm"
)

const maxImageRows = 20

// NewTranscript returns an empty one, whose calls the views draw.
func (h *Host) NewTranscript() *transcript.Transcript {
	return transcript.New(transcript.Helpers{
		RenderTool: h.RenderTool, RenderClaimed: h.RenderClaimed, ToolTitle: h.ToolTitle, DecodeImage: h.decodeImage,
		RenderRemote: h.opts.Remote.Render, Extends: h.Extends,
	})
}

// decodeImage passes nil for an image that cannot be read.
func (h *Host) decodeImage(image llm.Block, columns int, done func(*picture.Picture)) {
	rows := min(maxImageRows, max(h.screen.Height/2, 2))
	h.opts.App.Go(func(context.Context) func() {
		decoded, _ := picture.Decode(image, columns, rows)
		return func() { done(decoded) }
	})
}

// Look returns the way to draw a transcript now.
func (h *Host) Look() transcript.Look {
	settings := h.opts.App.Settings()
	look := transcript.Look{
		Screen: h.screen, Pad: min(int(settings.OutputPad), 1), Folding: *h.opts.Folding,
		ExpandKey: h.opts.App.Keys().Label(keys.ToolsExpand), Thinking: h.Style.Thinking,
		Edition: h.Style.Edition + h.opts.Remote.Edition(),
	}
	if look.HideThinking {
		look.Thinking.Label = cmp.Or(h.opts.Remote.Scene().ThinkingLabel, look.Thinking.Label)
	}
	if settings.Terminal.ShowImages {
		look.ImageColumns = int(settings.Terminal.ImageWidthCells)
	}
	return look
}

// Replay returns the conversation that an overlay shows in place of the agent's own, or nil.
func (h *Host) Replay() *transcript.Viewport {
	for _, dialog := range h.opts.Dialogs.FromTop() {
		if o, ok := dialog.(*overlay); ok && o.replay != nil {
			return o.replay
		}
	}
	return nil
}
