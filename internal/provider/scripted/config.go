package scripted

import "archimedes/llm"

// ModelsJSON is a models.json that names the server as a provider of some models.
func (s *Server) ModelsJSON(provider string, ids ...string) []byte {
	models := make([]object, len(ids))
	for i, id := range ids {
		models[i] = object{"id": id}
	}
	return []byte(encode(object{"providers": object{provider: object{
		"api": llm.AnthropicMessages, "baseUrl": s.BaseURL(llm.AnthropicMessages), "apiKey": "k", "models": models,
	}}}))
}
