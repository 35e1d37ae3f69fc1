// Float structs in a list: a small cluster of stars moves under softened gravity.

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <vector>

namespace {

constexpr int Stars = 12;
constexpr int Steps = 1'000'000;
constexpr double Softening = 0.05;

struct Body {
    double x, y, z;
    double vx, vy, vz;
    double mass;
};

std::vector<Body> cluster() {
    std::vector<Body> bodies;
    for (int i = 0; i < Stars; ++i) {
        const double x = (i * 5 % 13) - 6.0;
        const double y = (i * 7 % 11) - 5.0;
        const double z = (i % 3) - 1.0;
        const double mass = 1.0 + i / 8.0;
        bodies.push_back({.x = x, .y = y, .z = z, .vx = y * 0.1, .vy = x * -0.1, .vz = 0.0, .mass = mass});
    }
    return bodies;
}

void advance(std::vector<Body>& bodies, double dt) {
    const std::size_t count = bodies.size();
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = i + 1; j < count; ++j) {
            const double dx = bodies[j].x - bodies[i].x;
            const double dy = bodies[j].y - bodies[i].y;
            const double dz = bodies[j].z - bodies[i].z;
            const double squared = dx * dx + dy * dy + dz * dz + Softening;
            const double scale = dt / (squared * std::sqrt(squared));
            const double onFirst = bodies[j].mass * scale;
            const double onSecond = bodies[i].mass * scale;
            bodies[i].vx += dx * onFirst;
            bodies[i].vy += dy * onFirst;
            bodies[i].vz += dz * onFirst;
            bodies[j].vx -= dx * onSecond;
            bodies[j].vy -= dy * onSecond;
            bodies[j].vz -= dz * onSecond;
        }
    }
    for (Body& body : bodies) {
        body.x += body.vx * dt;
        body.y += body.vy * dt;
        body.z += body.vz * dt;
    }
}

double kineticEnergy(const std::vector<Body>& bodies) {
    double total = 0.0;
    for (const Body& body : bodies) {
        total += 0.5 * body.mass * (body.vx * body.vx + body.vy * body.vy + body.vz * body.vz);
    }
    return total;
}

} // namespace

int main() {
    std::vector<Body> bodies = cluster();
    for (int i = 0; i < Steps; ++i) {
        advance(bodies, 0.001);
    }
    std::cout << std::fixed << std::setprecision(9) << kineticEnergy(bodies) << '\n';
}
