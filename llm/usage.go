package llm

// Usage counts the tokens of one or more requests. Input excludes CacheRead and CacheWrite.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	// CacheWrite1h is the part of CacheWrite that is kept for an hour.
	CacheWrite1h int `json:"cacheWrite1h,omitzero"`
	// Reasoning is the part of Output spent on thinking.
	Reasoning   int  `json:"reasoning,omitzero"`
	TotalTokens int  `json:"totalTokens"`
	Cost        Cost `json:"cost"`
}

// Cost is in US dollars.
type Cost struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	Total      float64 `json:"total"`
}

// Tokens is everything read and written.
func (u *Usage) Tokens() int { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Add counts other in, unless it is nil.
func (u *Usage) Add(other *Usage) {
	if other == nil {
		return
	}
	u.Input += other.Input
	u.Output += other.Output
	u.CacheRead += other.CacheRead
	u.CacheWrite += other.CacheWrite
	u.CacheWrite1h += other.CacheWrite1h
	u.Reasoning += other.Reasoning
	u.TotalTokens += other.TotalTokens
	u.Cost.Input += other.Cost.Input
	u.Cost.Output += other.Cost.Output
	u.Cost.CacheRead += other.Cost.CacheRead
	u.Cost.CacheWrite += other.Cost.CacheWrite
	u.Cost.Total += other.Cost.Total
}

// Rates are US dollars per million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Tier prices the whole of a request whose input is above a size.
type Tier struct {
	InputTokensAbove int `json:"inputTokensAbove"`
	Rates
}

// Prices are a model's rates.
type Prices struct {
	Rates
	Tiers []Tier `json:"tiers,omitempty"`
}

// Bill fills in the total and the cost of one request's usage.
func (p Prices) Bill(u *Usage) {
	rates, threshold := p.Rates, -1
	for _, tier := range p.Tiers {
		if u.Input+u.CacheRead+u.CacheWrite > tier.InputTokensAbove && tier.InputTokensAbove > threshold {
			rates, threshold = tier.Rates, tier.InputTokensAbove
		}
	}
	dollars := func(tokens int, rate float64) float64 { return float64(tokens) * rate / 1e6 }
	u.TotalTokens = u.Tokens()
	u.Cost = Cost{
		Input:     dollars(u.Input, rates.Input),
		Output:    dollars(u.Output, rates.Output),
		CacheRead: dollars(u.CacheRead, rates.CacheRead),
		// Anthropic, the one provider to report hour-long writes, bills them at twice the input rate.
		CacheWrite: dollars(u.CacheWrite-u.CacheWrite1h, rates.CacheWrite) + dollars(u.CacheWrite1h, 2*rates.Input),
	}
	u.Cost.Total = u.Cost.Input + u.Cost.Output + u.Cost.CacheRead + u.Cost.CacheWrite
}
