// For each place, the nearest station along a great circle, and how far it is. Both are latitudes and longitudes.
kernel void nearest_station(global const float2* places, int count, constant float2* stations, int choices,
                            global float* kilometres) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const float2 place = radians(places[i]);
  float least = 1.0f;
  for (int k = 0; k < choices; ++k) {
    const float2 station = radians(stations[k]);
    const float2 halves = sin((station - place) * 0.5f);
    least = fmin(least, halves.x * halves.x + cos(place.x) * cos(station.x) * halves.y * halves.y);
  }
  kilometres[i] = 12742.0f * asin(sqrt(least));
}
