package scripted

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"archimedes/internal/sys/jsonx"
)

const (
	bedrockFields = `messages system inferenceConfig toolConfig additionalModelRequestFields guardrailConfig outputConfig
		additionalModelResponseFieldPaths performanceConfig promptVariables requestMetadata serviceTier`
	maxBedrockCallID = 64
	// padding is a member of every event, which hides the length of its content.
	padding = "abcdefgh"
)

type bedrock struct{}

type bedrockRequest struct {
	System   []bedrockBlock `json:"system"`
	Messages []struct {
		Role    string         `json:"role"`
		Content []bedrockBlock `json:"content"`
	} `json:"messages"`
	Inference struct {
		MaxTokens int `json:"maxTokens"`
	} `json:"inferenceConfig"`
	Additional struct {
		Thinking struct {
			Type   string `json:"type"`
			Budget int    `json:"budget_tokens"`
		} `json:"thinking"`
	} `json:"additionalModelRequestFields"`
	ToolConfig *struct {
		Tools []struct {
			Spec struct {
				Name        string  `json:"name"`
				Description *string `json:"description"`
				Schema      struct {
					JSON jsonx.Value `json:"json"`
				} `json:"inputSchema"`
			} `json:"toolSpec"`
		} `json:"tools"`
	} `json:"toolConfig"`
}

// bedrockBlock has one member.
type bedrockBlock struct {
	Text       string      `json:"text"`
	CachePoint jsonx.Value `json:"cachePoint"`
	Image      *struct {
		Format string `json:"format"`
		Source struct {
			Bytes string `json:"bytes"`
		} `json:"source"`
	} `json:"image"`
	Call      *bedrockTool `json:"toolUse"`
	Result    *bedrockTool `json:"toolResult"`
	Reasoning *struct {
		Text struct {
			Text      string `json:"text"`
			Signature string `json:"signature"`
		} `json:"reasoningText"`
	} `json:"reasoningContent"`
}

// bedrockTool is a call or its result.
type bedrockTool struct {
	ID      string         `json:"toolUseId"`
	Name    string         `json:"name"`
	Input   jsonx.Value    `json:"input"`
	Content []bedrockBlock `json:"content"`
	Status  string         `json:"status"`
}

// isClaude takes a model that is not of the form maker.name for a profile that leads to Claude.
func isClaude(model string) bool {
	return strings.Contains(model, "claude") || !strings.Contains(model, ".")
}

func (d bedrock) parse(req *Request) error {
	if err := req.checkSigV4(); err != nil {
		return err
	}
	var body bedrockRequest
	if err := req.decode(&body, bedrockFields); err != nil {
		return err
	}
	if err := body.checkSettings(req); err != nil {
		return err
	}
	var system Message
	if err := d.blocks(req, &system, body.System); err != nil {
		return fmt.Errorf("system: %w", err)
	}
	req.System = system.Text
	for i, m := range body.Messages {
		if m.Role != roleUser && (m.Role != roleAssistant || i == 0) {
			return fmt.Errorf("messages.%d: the role %q is not valid here", i, m.Role)
		}
		if err := d.message(req, m.Role, m.Content); err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return nil
}

func (b *bedrockRequest) checkSettings(req *Request) error {
	thinking := b.Additional.Thinking
	switch points := strings.Count(string(req.Body), `"cachePoint":`); {
	case points > maxCacheMarks || points > 0 && !isClaude(req.Model):
		return errors.New("you invoked an unsupported model or your request did not allow prompt caching")
	case thinking.Type != "" && !isClaude(req.Model):
		return errors.New("extraneous key [thinking] is not permitted")
	case thinking.Type == "enabled" &&
		(thinking.Budget < minThinkingBudget || thinking.Budget >= b.Inference.MaxTokens):
		return fmt.Errorf("budget_tokens must be at least %d and under max_tokens", minThinkingBudget)
	case b.ToolConfig == nil:
		return nil
	case len(b.ToolConfig.Tools) == 0:
		return errors.New("toolConfig.tools must have length greater than or equal to 1")
	}
	for _, tool := range b.ToolConfig.Tools {
		if description := tool.Spec.Description; description != nil && *description == "" {
			return errors.New("toolSpec.description must have length greater than or equal to 1")
		}
		if err := req.declare(tool.Spec.Name, tool.Spec.Schema.JSON); err != nil {
			return err
		}
	}
	return nil
}

func (d bedrock) message(req *Request, role string, blocks []bedrockBlock) error {
	if len(blocks) > 0 && blocks[len(blocks)-1].CachePoint != nil {
		blocks = blocks[:len(blocks)-1]
	}
	if len(blocks) == 0 {
		return errors.New("the content field is empty")
	}
	for ; role == roleUser && len(blocks) > 0 && blocks[0].Result != nil; blocks = blocks[1:] {
		result := blocks[0].Result
		m := Message{Role: roleTool, CallID: result.ID}
		switch err := d.blocks(req, &m, result.Content); {
		case err != nil:
			return err
		case result.Status == "error" && m.Images > 0:
			return errors.New("a result with the status error must hold only text")
		case !isClaude(req.Model) && !strings.Contains(req.Model, "nova") && (result.Status != "" || m.Images > 0):
			return errors.New("this model doesn't support the status or image field of a toolResult")
		}
		req.Messages = append(req.Messages, m)
	}
	if len(blocks) == 0 {
		return nil
	}
	m := Message{Role: role}
	err := d.blocks(req, &m, blocks)
	req.Messages = append(req.Messages, m)
	return err
}

func (d bedrock) blocks(req *Request, m *Message, blocks []bedrockBlock) error {
	for _, block := range blocks {
		if err := d.block(req, m, block); err != nil {
			return err
		}
	}
	return nil
}

func (d bedrock) block(req *Request, m *Message, block bedrockBlock) error {
	switch byModel := m.Role == roleAssistant; {
	case block.CachePoint != nil:
	case strings.TrimSpace(block.Text) != "":
		addLine(&m.Text, block.Text)
	case block.Image != nil && !byModel:
		req.addImage(m, "image/"+block.Image.Format, block.Image.Source.Bytes)
	case block.Reasoning != nil && byModel:
		if thought := block.Reasoning.Text; thought.Signature != d.sign(req, thought.Text) {
			return errors.New("invalid signature in thinking block")
		}
		addLine(&m.Thinking, block.Reasoning.Text.Text)
	case block.Call == nil || !byModel:
		return errors.New("a block is blank or out of place")
	case len(req.Tools) == 0:
		return errors.New("the toolConfig field must be defined when using toolUse and toolResult content blocks")
	case !isIdentifier(block.Call.ID):
		return fmt.Errorf("toolUseId %q does not match [a-zA-Z0-9_-]+", block.Call.ID)
	case strings.Contains(string(block.Call.Input), `{"":`) || strings.Contains(string(block.Call.Input), `,"":`):
		return errors.New("the format of the value at toolUse.input is invalid: a key is empty")
	default:
		return m.addCall(block.Call.ID, maxBedrockCallID, block.Call.Name, block.Call.Input)
	}
	return nil
}

// sign returns "" for the models that neither give nor take a signature.
func (bedrock) sign(req *Request, thinking string) string {
	if !isClaude(req.Model) {
		return ""
	}
	return req.sign(thinking)
}

func (bedrock) failure(_ int, message string) object { return object{"message": message} }

func (d bedrock) overflow() object {
	return d.failure(http.StatusBadRequest,
		"The model returned the following errors: Input is too long for requested model.")
}

// BedrockFrame returns one frame of a reply, for a Step's Raw. A name that ends in "Exception" makes it an error.
func BedrockFrame(name, payload string) string {
	kind := "event"
	if strings.HasSuffix(name, "Exception") {
		kind = "exception"
	}
	frame := eventstream.Message{Payload: []byte(payload)}
	frame.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	frame.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	frame.Headers.Set(":message-type", eventstream.StringValue(kind))
	var out strings.Builder
	_ = eventstream.NewEncoder().Encode(&out, frame) // A builder takes every write.
	return out.String()
}

func (bedrock) event(r *reply, name string, fields object) {
	fields["p"] = padding
	r.write(BedrockFrame(name, encode(fields)))
}

func (d bedrock) content(r *reply) {
	d.event(r, "messageStart", object{"role": roleAssistant})
	index := 0
	delta := func(delta object) {
		d.event(r, "contentBlockDelta", object{"contentBlockIndex": index, "delta": delta})
	}
	stop := func() {
		d.event(r, "contentBlockStop", object{"contentBlockIndex": index})
		index++
	}
	if r.Thinking != "" {
		for piece := range r.pieces(r.Thinking) {
			delta(object{"reasoningContent": object{"text": piece}})
		}
		if signature := d.sign(r.req, r.Thinking); signature != "" {
			delta(object{"reasoningContent": object{"signature": signature}})
		}
		stop()
	}
	if r.Text != "" {
		for piece := range r.pieces(r.Text) {
			delta(object{"text": piece})
		}
		stop()
	}
	for i, call := range r.Calls {
		start := object{"toolUse": object{"toolUseId": r.callID("tooluse", i), "name": call.Name}}
		d.event(r, "contentBlockStart", object{"contentBlockIndex": index, "start": start})
		for piece := range r.pieces(call.arguments()) {
			delta(object{"toolUse": object{"input": piece}})
		}
		stop()
	}
}

func (d bedrock) finish(r *reply) {
	d.event(r, "messageStop", object{"stopReason": r.reason("end_turn", "tool_use", "max_tokens")})
	d.event(r, "metadata", object{"metrics": object{"latencyMs": 1}, "usage": object{
		"inputTokens": r.Usage.Input, "outputTokens": r.Usage.Output, "totalTokens": r.Usage.prompt() + r.Usage.Output,
		"cacheReadInputTokens": r.Usage.CacheRead, "cacheWriteInputTokens": r.Usage.CacheWrite,
	}})
}

func (d bedrock) streamError(r *reply) {
	d.event(r, "serviceUnavailableException", object{"message": "The model is overloaded."})
}

// ping is an event of a type that clients do not know, and must pass over. Bedrock has no ping of its own.
func (d bedrock) ping(r *reply) { d.event(r, "ping", object{}) }
