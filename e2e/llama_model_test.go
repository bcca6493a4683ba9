//go:build e2e

package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// recital is a reply that the generated model knows by heart, a token for each piece.
type recital struct {
	// cue is a character that calls for this reply from anywhere in the prompt. The first recital needs none, and a
	// later one outranks an earlier one.
	cue    string
	pieces []string
}

// recitingTemplate is a chat template with thinking and tools, from which llama-server derives its parser.
const recitingTemplate = `
{%- if tools %}{{ '<|im_start|>system\nTools: ' + (tools | tojson) + '<|im_end|>\n' }}{% endif %}
{%- for m in messages %}
	{{- '<|im_start|>' + m.role + '\n' }}
	{%- if m.reasoning_content %}{{ '<think>' + m.reasoning_content + '</think>' }}{% endif %}
	{{- m.content or '' }}
	{%- for call in m.tool_calls or [] %}
		{{- '<tool_call>{"name": "' + call.function.name + '", "arguments": ' }}
		{{- (call.function.arguments | tojson) + '}</tool_call>' }}
	{%- endfor %}
	{{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

// recitingModel returns a GGUF file of a one-block llama that, at temperature 0, says a recital and stops.
//
// Each cue and piece has a dimension of its own, and all other tokens share dimension 0. The output weights lead from
// a piece to the next. Attention is uniform and passes only cues, so it reports whether the prompt holds one.
func recitingModel(recitals ...recital) []byte {
	const (
		width                           = 32
		normal, unknown, control, aByte = 1, 2, 3, 6
		end                             = 2
		certain                         = 1e15
	)
	tokens := []string{"<unk>", "<|im_start|>", "<|im_end|>", "▁"}
	kinds := []int32{unknown, control, control, normal}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, aByte)
	}
	plain := len(tokens)
	embedding, output := make([]float32, (plain+width)*width), make([]float32, (plain+width)*width)
	for token := range plain {
		embedding[token*width] = 1
	}
	add := func(text string) (token, dimension int) {
		token, dimension = len(tokens), len(tokens)-plain+1
		tokens, kinds = append(tokens, text), append(kinds, normal)
		embedding[token*width+dimension] = 1
		return token, dimension
	}
	zero, passCues := make([]float32, width*width), make([]float32, width*width)
	for rank, r := range recitals {
		from, weight := 0, float32(math.Pow(1e4, float64(rank)))
		if r.cue != "" {
			_, from = add(r.cue)
			passCues[from*width+from] = 1
		}
		for _, piece := range r.pieces {
			token, dimension := add(piece)
			output[token*width+from] = weight
			from, weight = dimension, certain
		}
		output[end*width+from] = certain
	}

	ones, table := slices.Repeat([]float32{1}, width), len(tokens)*width
	return gguf(width, object{
		"general.architecture": "llama", "llama.context_length": uint32(1 << 16), "llama.block_count": uint32(1),
		"llama.embedding_length": uint32(width), "llama.feed_forward_length": uint32(width),
		"llama.attention.head_count": uint32(1), "llama.attention.layer_norm_rms_epsilon": float32(1e-5),
		"tokenizer.ggml.model": "llama", "tokenizer.ggml.tokens": tokens, "tokenizer.ggml.token_type": kinds,
		"tokenizer.ggml.eos_token_id": uint32(end), "tokenizer.chat_template": recitingTemplate,
	}, map[string][]float32{
		"token_embd": embedding[:table], "output": output[:table], "output_norm": ones,
		"blk.0.attn_norm": ones, "blk.0.attn_q": zero, "blk.0.attn_k": zero,
		"blk.0.attn_v": passCues, "blk.0.attn_output": passCues,
		"blk.0.ffn_norm": ones, "blk.0.ffn_gate": zero, "blk.0.ffn_up": zero, "blk.0.ffn_down": zero,
	})
}

// gguf encodes version 3 of the format. Every tensor has rows of width floats, which must fill multiples of 32 bytes.
func gguf(width int, metadata object, tensors map[string][]float32) []byte {
	const (
		version, alignment, tensorOfFloats           uint32 = 3, 32, 0
		aUint32, anInt32, aFloat32, aString, anArray uint32 = 4, 5, 6, 8, 9
	)
	var file, data bytes.Buffer
	put := func(values ...any) {
		for _, value := range values {
			if text, ok := value.(string); ok {
				value = append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
			}
			_ = binary.Write(&file, binary.LittleEndian, value)
		}
	}
	put([]byte("GGUF"), version, uint64(len(tensors)), uint64(len(metadata)))
	for key, value := range metadata {
		switch value := value.(type) {
		case uint32:
			put(key, aUint32, value)
		case float32:
			put(key, aFloat32, value)
		case string:
			put(key, aString, value)
		case []int32:
			put(key, anArray, anInt32, uint64(len(value)), value)
		case []string:
			put(key, anArray, aString, uint64(len(value)))
			for _, text := range value {
				put(text)
			}
		}
	}
	for name, floats := range tensors {
		shape := []uint64{uint64(width), uint64(len(floats) / width)}
		put(name+".weight", uint32(len(shape)), shape, tensorOfFloats, uint64(data.Len()))
		_ = binary.Write(&data, binary.LittleEndian, floats)
	}
	put(make([]byte, -uint32(file.Len())%alignment), data.Bytes())
	return file.Bytes()
}
