typedef struct {
  float price;
  float strike;
  float years;
} Option;

// The normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
float cumulative_normal(float x) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabs(x));
  const float series = k * (0.319381530f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.398942280f * exp(-0.5f * x * x) * series;
  return x > 0.0f ? 1.0f - tail : tail;
}

// The prices of a European call and put on each option.
kernel void black_scholes(global const Option* options, global float2* prices, float rate, float volatility) {
  const Option option = options[get_global_id(0)];
  const float spread = volatility * sqrt(option.years);
  const float d = (log(option.price / option.strike) + (rate + 0.5f * volatility * volatility) * option.years) / spread;
  const float discounted = option.strike * exp(-rate * option.years);
  const float call = option.price * cumulative_normal(d) - discounted * cumulative_normal(d - spread);
  prices[get_global_id(0)] = (float2)(call, call - option.price + discounted);
}
