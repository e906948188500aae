// C++17 and its library, without streams. It must print what it prints on the host.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <unordered_map>
#include <variant>
#include <vector>

struct Noisy {
    const char *name;
    Noisy(const char *name) : name(name) { std::printf("made %s\n", name); }
    ~Noisy() { std::printf("ended %s\n", name); }
} first("first"), second("second");

struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
    virtual std::list<int> corners() const { return {}; }
};
struct Named {
    virtual std::string name() const { return "a name that is too long to be kept in its string"; }
};
template <int N> struct Square : Named, virtual Shape {
    double area() const override { return std::pow(N, 2); }
    std::list<int> corners() const override { return {0, N, 2 * N, 3 * N}; }
};

// Both hold their own address.
__attribute__((noinline)) std::map<std::string, int> lengths(const std::vector<std::string> &words) {
    static Noisy local("local");
    std::map<std::string, int> result;
    for (auto &word : words) result[word] = word.size();
    return result;
}

int main(int argc, char **) {
    auto start = std::chrono::steady_clock::now();
    std::unique_ptr<Shape> shape = std::make_unique<Square<3>>();
    for (int corner : shape->corners()) std::printf("%d ", corner);
    std::printf("%g %s %d\n", shape->area(), dynamic_cast<Named &>(*shape).name().c_str(), !dynamic_cast<Square<4> *>(shape.get()));
    Shape &any = *shape;
    std::puts(typeid(any).name());

    for (auto &[word, length] : lengths({"pear", "fig", std::to_string(-12345)})) std::printf("%s %d\n", word.c_str(), length);
    std::vector<int> numbers(1000);
    std::generate(numbers.begin(), numbers.end(), [n = 0]() mutable { return n++ * 7919 % 1009; });
    std::sort(numbers.begin(), numbers.end(), std::greater<>());
    std::unordered_map<int, int> counts;
    for (int number : numbers) counts[number % 37]++;
    std::function<int(int)> scaled = [shared = std::make_shared<int>(3)](int n) { return n * *shared; };
    std::variant<int, std::string> either = "text";
    std::printf("%d %d %d %zu %d\n", numbers[10], counts[5], scaled(std::accumulate(numbers.begin(), numbers.end(), 0)), either.index(),
                std::optional<int>().value_or(std::div(17, argc + 4).quot));
    try {
        std::printf("%d\n", std::chrono::steady_clock::now() > start);
        if (argc > 1) throw std::runtime_error("too many arguments");
    } catch (const std::exception &) {
        return 2;
    }
}
