package responses

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

type event struct {
	Type     string      `json:"type"`
	Index    *int        `json:"output_index"`
	ItemID   string      `json:"item_id"`
	Delta    string      `json:"delta"`
	Item     jsonx.Value `json:"item"`
	Response *response   `json:"response"`
	Error    any         `json:"error"`
}

type response struct {
	ID         string        `json:"id"`
	Status     string        `json:"status"`
	Output     []jsonx.Value `json:"output"`
	Error      jsonx.Value   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached     int `json:"cached_tokens"`
			CacheWrite int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
		wire.Charge
	} `json:"usage"`
}

type item struct {
	Type      string     `json:"type"`
	ID        string     `json:"id"`
	CallID    string     `json:"call_id"`
	Name      string     `json:"name"`
	Arguments string     `json:"arguments"`
	Phase     string     `json:"phase"`
	Encrypted string     `json:"encrypted_content"`
	Summary   wire.Prose `json:"summary"`
	Content   wire.Prose `json:"content"`
}

type decoder struct {
	reply *wire.Reply
	parts []*part
}

type part struct {
	*wire.Part
	index  *int
	itemID string
	// encrypted is set once a reasoning item has come with its encrypted content.
	encrypted bool
}

func (d *decoder) Event(data []byte) error {
	var e event
	if err := wire.Parse(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || wire.IsError(e.Error) {
		return wire.StreamFailure(data)
	}
	switch strings.TrimPrefix(e.Type, "response.") {
	case "output_text.delta", "refusal.delta":
		d.grow(&e, llm.BlockText, e.Delta)
	case "reasoning_summary_text.delta", "reasoning_text.delta":
		d.grow(&e, llm.BlockThinking, e.Delta)
	case "reasoning_summary_part.added":
		if p := d.find(llm.BlockThinking, e.Index, e.ItemID); p != nil && p.SoFar() != "" {
			p.Add("\n\n")
		}
	case "function_call_arguments.delta":
		d.grow(&e, llm.BlockToolCall, e.Delta)
	case "output_item.added":
		return d.item(e.Index, e.Item, false)
	case "output_item.done":
		return d.item(e.Index, e.Item, true)
	case "created":
		if e.Response != nil {
			d.reply.Identify(e.Response.ID, "")
		}
	case "completed", "incomplete", "failed", "done":
		return d.finish(cmp.Or(e.Response, &response{}), e.Type == "response.failed")
	}
	return nil
}

func (*decoder) End() {}

// find looks a part up by its index. Copilot changes an item's id from event to event, and llama.cpp sends no index.
func (d *decoder) find(kind llm.BlockType, index *int, itemID string) *part {
	for _, p := range slices.Backward(d.parts) {
		switch {
		case p.Type != kind:
		case index != nil && p.index != nil:
			if *index == *p.index {
				return p
			}
		case itemID == "" || p.itemID == "" || itemID == p.itemID:
			return p
		}
	}
	return nil
}

func (d *decoder) grow(e *event, kind llm.BlockType, text string) {
	p := d.find(kind, e.Index, e.ItemID)
	if p == nil && kind == llm.BlockText { // The server did not announce the item.
		p = &part{Part: d.reply.Open(llm.Block{Type: kind}), index: e.Index, itemID: e.ItemID}
		d.parts = append(d.parts, p)
	}
	if p != nil {
		p.Add(text)
	}
}

func (d *decoder) item(index *int, raw jsonx.Value, done bool) error {
	var it item
	if err := wire.Parse(raw, &it); err != nil {
		return err
	}
	var block llm.Block
	switch it.Type {
	case "message":
		block.Type = llm.BlockText
	case "reasoning":
		block.Type = llm.BlockThinking
	case "function_call":
		block = llm.Block{Type: llm.BlockToolCall, Name: it.Name, ID: cmp.Or(it.CallID, wire.NewCallID())}
		if it.ID != "" {
			block.ID += idSeparator + it.ID
		}
	default:
		return nil
	}
	p := d.find(block.Type, index, it.ID)
	if p == nil || !done {
		p = &part{Part: d.reply.Open(block), index: index, itemID: it.ID}
		d.parts = append(d.parts, p)
	}
	if !done {
		p.Add(it.Arguments)
		return nil
	}
	switch block.Type {
	case llm.BlockText:
		p.Settle(it.Content.Join(""))
		p.TextSignature = string(jsonx.MustMarshal(textSignature{Version: 1, ID: it.ID, Phase: it.Phase}))
	case llm.BlockThinking:
		p.Settle(cmp.Or(it.Summary.Join("\n\n"), it.Content.Join("\n\n")))
		p.ThinkingSignature, p.encrypted = string(raw), it.Encrypted != ""
	default:
		p.Name = cmp.Or(p.Name, it.Name)
		p.Settle(it.Arguments)
	}
	d.reply.Count(p.TextSignature, p.ThinkingSignature)
	p.End()
	return nil
}

func (d *decoder) finish(r *response, failed bool) error {
	d.reply.Identify(r.ID, "")
	read, written := r.Usage.InputDetails.Cached, r.Usage.InputDetails.CacheWrite
	*d.reply.Usage = llm.Usage{
		Input: max(r.Usage.Input-read-written, 0), Output: r.Usage.Output, CacheRead: read, CacheWrite: written,
		Reasoning: r.Usage.OutputDetails.Reasoning,
	}
	d.reply.Bill(r.Usage.Charge)
	d.signLate(r.Output)
	err := d.catchUp(r.Output)
	defer func() { d.reply.RawStopReason = strings.TrimSuffix(r.Status+"."+r.Incomplete.Reason, ".") }()
	switch {
	case err != nil:
	case r.Error.Kind() == '{':
		return wire.StreamFailure(r.Error)
	case failed || r.Status == "failed" || r.Status == "cancelled":
		return wire.Stopped(llm.Transient, cmp.Or(r.Status, "failed"), r.Incomplete.Reason)
	case r.Status == "incomplete" || r.Incomplete.Reason != "":
		err = wire.Finish(d.reply, cmp.Or(r.Incomplete.Reason, r.Status), "")
	default:
		d.reply.StopReason = llm.StopDone
	}
	return cmp.Or(err, io.EOF)
}

// catchUp takes the items of a server that sends them only with the finished response.
func (d *decoder) catchUp(output []jsonx.Value) error {
	if len(d.parts) > 0 {
		return nil
	}
	for index, raw := range output {
		if err := d.item(&index, raw, true); err != nil {
			return err
		}
	}
	return nil
}

// signLate takes the encrypted reasoning that Azure sends only with the finished response.
func (d *decoder) signLate(output []jsonx.Value) {
	for _, raw := range output {
		var it item
		if jsonx.Unmarshal(raw, &it) != nil || it.Encrypted == "" {
			continue
		}
		if p := d.find(llm.BlockThinking, nil, it.ID); p != nil && !p.encrypted {
			p.ThinkingSignature = string(raw)
		}
	}
}
