// Package compact works out when and how to make a model's context smaller, and
// gets the summary. Sizes are in bytes unless they are called tokens.
package compact

// The tokens that a byte costs, until a provider has counted, and the bounds on
// what is believed of its count: some report only the part that was not cached.
const (
	usualRate   = 0.3
	lowestRate  = 1.0 / 6
	highestRate = 0.5
)

// Gauge estimates the tokens of a request from the provider's last count.
type Gauge struct {
	rate float64
	// tokens is that count, for a request of this size.
	tokens, size int
}

// Measure takes the count for a request, if the provider gave one.
func (g *Gauge) Measure(tokens *int64, size int) {
	if tokens != nil && *tokens > 0 && size > 0 {
		*g = Gauge{rate: min(max(float64(*tokens)/float64(size), lowestRate), highestRate), tokens: int(*tokens), size: size}
	}
}

// Forget keeps only the rate, for a request that no longer extends the measured one.
func (g *Gauge) Forget() { g.tokens, g.size = 0, 0 }

// Tokens estimates a whole request.
func (g Gauge) Tokens(size int) int {
	return max(g.tokens+int(float64(size-g.size)*g.perByte()), int(float64(size)*g.perByte()))
}

func (g Gauge) bytes(tokens int) int { return int(float64(tokens) / g.perByte()) }

func (g Gauge) perByte() float64 {
	if g.rate == 0 {
		return usualRate
	}
	return g.rate
}
